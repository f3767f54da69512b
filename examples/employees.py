"""The standard two-hop example: a salary is found by id, and the id by name."""

NAMES = ["Alice", "Bob", "Charlie", "Diana", "Evan", "Fiona", "George", "Hannah", "Ian", "Jasmine"]
PAY = [56000, 47000, 52000, 61000, 45000, 58000, 49000, 53000, 50000, 55000]

IDS = {name: f"E{number:03}" for number, name in enumerate(NAMES, 1)}
SALARIES = dict(zip(IDS.values(), PAY, strict=True))


def get_employee_id(name: str) -> str:
    """Get an employee's id from their name."""
    return IDS.get(name, "Employee not found")


def get_employee_salary(employee_id: str) -> int | str:
    """Get an employee's salary from their id."""
    return SALARIES.get(employee_id, "Employee not found")
