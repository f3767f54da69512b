"""ReAct agents that last."""
