"""Measures an agent on questions whose answers are known."""

from duract.evals.questions import Question, read_questions
from duract.evals.report import Outcome, Report
from duract.evals.runner import evaluate

__all__ = ["Outcome", "Question", "Report", "evaluate", "read_questions"]
