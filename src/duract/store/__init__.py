"""Everything that is stored, and all of the SQL. Only the checkpointer imports langgraph."""
