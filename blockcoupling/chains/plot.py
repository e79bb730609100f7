"""A picture of the distance to the stationary law over time."""

import math
import textwrap

from blockcoupling.chains.analysis import Analysis, figure
from blockcoupling.chains.guards import require_type
from blockcoupling.chains.markov import Chain
from blockcoupling.chains.mixing import DEFAULT_WORK, distance_curve
from blockcoupling.output import PathName, write_atomically
from blockcoupling.plots import drawing, plot_format, rendered


@drawing()
def plot_distance(
    chain: Chain, analysis: Analysis, path: PathName, title: str = "", work: float = DEFAULT_WORK
) -> None:
    """Draw the distance up to twice the mixing time."""
    from matplotlib.figure import Figure

    require_type(chain, Chain, "chain")
    require_type(analysis, Analysis, "analysis")
    require_type(title, str, "title")
    kind, time = plot_format(path), analysis.mixing_time_lower
    # A chain that never mixes is followed for ten updates a site, to show where it levels off.
    updates = len(chain.system.sites) if chain.system and not chain.rate else 1
    until = 10 * updates if math.isinf(time) else max(2 * time, 1 if chain.rate else 4)
    curve = distance_curve(chain, until, work=work)
    picture = Figure(figsize=(7, 4.4), layout="constrained")
    axes = picture.subplots()
    starts = "worst start" if curve.worst_case else "worst of a few starts (a lower bound)"
    axes.plot(curve.times, curve.distances, marker=".", label=starts)
    axes.axhline(analysis.epsilon, color="grey", linewidth=0.8)
    if analysis.mixing_time is not None and math.isfinite(time):
        axes.axvline(time, color="grey", linestyle="--", label=f"mixing time {figure(time)}")
    axes.set(xlim=(0, curve.times[-1]), ylim=(0, 1.02), xlabel="time" if chain.rate else "steps")
    axes.set_ylabel("total variation distance (numerical)")
    text = "".join(c if c.isprintable() else " " for c in title)
    lines = [*textwrap.wrap(text, 80)[:2], *textwrap.wrap(analysis.description, 80)[:3]]
    axes.set_title("\n".join(lines), fontsize=10)
    axes.legend()
    write_atomically(path, rendered(picture, kind))
