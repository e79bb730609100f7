"""Solves an exported file with HiGHS, in a process where it meets no other solver's copy."""

import subprocess
import sys

SCRIPT = """
import sys, highspy
solver = highspy.Highs()
solver.silent()
assert solver.readModel(sys.argv[1]) == highspy.HighsStatus.kOk
solver.run()
assert solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
print(solver.getObjectiveValue())
"""


def solved_by_highs(path):
    return float(subprocess.check_output([sys.executable, "-c", SCRIPT, path]))
