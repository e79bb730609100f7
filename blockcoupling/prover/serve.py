"""The prover's side of a streamed check: answers each request with a section of witnesses."""

import json
import signal
import sys
from typing import Any

from blockcoupling.certificate.records import read_problem
from blockcoupling.couplings.budgets import couple_within
from blockcoupling.couplings.difference import difference_of
from blockcoupling.methods.flow.witnesses import flow_record, section_head
from blockcoupling.problem.numbers import from_exact_text
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import BLANK, Case, View


def answer(task: Task, request: dict[str, Any]) -> list[str]:
    view = View((*request["sites"],), (*request["boundary"],), request["position"])
    budgets = list(map(from_exact_text, request["budgets"]))
    lines = section_head(task, request["family"], view, request["pair"], len(request["cases"]))
    for given in request["cases"]:
        at = dict(zip(view.others, given, strict=True))
        spins = tuple(at.get(z, BLANK) for z in range(len(task.geometry.boundary)))
        case = Case(view, (*request["pair"],), spins)
        difference = difference_of(task, case)
        lines.append(flow_record(case, difference, couple_within(difference, budgets)))
    return lines


def main() -> None:
    # Ctrl-C, or a checker that has gone, ends this process without a traceback.
    for name in ("SIGINT", "SIGPIPE"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    stated = None
    for request in map(json.loads, sys.stdin):
        if "strip" in request:
            from blockcoupling.extremes.serve import send_states  # loads SciPy

            send_states(request, sys.stdout.buffer)
        else:
            if request["problem"] != stated:
                stated = request["problem"]
                task = read_problem(stated).task
            sys.stdout.writelines(answer(task, request))
        sys.stdout.flush()


if __name__ == "__main__":
    main()
