"""The agent that langgraph.json serves. The server brings its own checkpointer."""

import os

from employees import get_employee_id, get_employee_salary

from duract import create_agent

agent = create_agent(
    os.environ.get("DURACT_MODEL", "local"),
    [get_employee_id, get_employee_salary],
    approve=["get_employee_salary"],
    checkpointer=None,
)
