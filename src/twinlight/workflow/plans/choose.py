"""The plan of the paper that a table or a figure belongs to."""

from twinlight.papers.target import FALCO
from twinlight.workflow.place import Place
from twinlight.workflow.plans.base import Plan
from twinlight.workflow.plans.falco import FalcoPlan
from twinlight.workflow.plans.splithalf import SplitHalfPlan


def plan_of(at: Place) -> Plan:
    return FalcoPlan(at) if at.wildcards["item"].startswith(FALCO.prefix) else SplitHalfPlan(at)
