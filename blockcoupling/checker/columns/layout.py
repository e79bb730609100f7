"""A view's columns, as a certificate gives them, or as formats 1 and 2 imply them."""

from dataclasses import dataclass
from typing import Any

from blockcoupling.checker import reading as read
from blockcoupling.checker.families import Family, shape_of
from blockcoupling.checker.reading import require
from blockcoupling.checker.statement import View

Columns = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Layout:
    """The position touches the column `root`, and perhaps the next. The rest only saves time."""

    columns: Columns
    root: int
    lanes: int = 2048
    fine: bool = True


def _span(columns: Columns, sites: tuple[int, ...]) -> list[int]:
    return [c for c, column in enumerate(columns) if not {*column}.isdisjoint(sites)]


def _is_chain(view: View, columns: Columns, reach: int) -> bool:
    """Whether edges join equal or adjacent columns, and boundary sites those within `reach`."""
    edges = (_span(columns, (i, j)) for i, near in enumerate(view.neighbours) for j in near)
    touches = (_span(columns, sites) for sites in view.touches)
    return all(s[-1] - s[0] <= 1 for s in edges) and all(s[-1] - s[0] <= reach for s in touches)


def read_layout(view: View, value: Any) -> Layout:
    fields, size = read.record(value, "columns root lanes fine", "a layout"), len(view.sites)
    columns = tuple(
        read.indices(c, size, "a column") for c in read.items(fields["columns"], "columns")
    )
    root, lanes = read.integer(fields["root"], "a root"), read.integer(fields["lanes"], "lanes")
    if type(fields["fine"]) is not bool:
        raise read.unreadable("a layout's 'fine' must be true or false")
    is_partition = all(columns) and sorted(sum(columns, ())) == list(range(size))
    require(is_partition, "a layout's columns do not have each site once")
    require(_is_chain(view, columns, 1), "an edge or a boundary site joins two distant columns")
    require(root == _span(columns, view.touched)[0], "a layout's root is not the position's column")
    return Layout(columns, root, min(lanes, 2**16), fields["fine"])


def _slices(view: View) -> Columns:
    """Along the admissible axis with the narrowest ones, and the last of those."""
    admissible = []
    for axis in reversed(range(view.problem.lattice.dimension)):
        at = [view.problem.sites[j][axis] for j in view.sites]
        columns = tuple(tuple(j for j, x in enumerate(at) if x == v) for v in sorted(set(at)))
        admissible += [columns] if _is_chain(view, columns, 0) else []
    require(
        admissible and not view.problem.free, "the method column needs layouts for this problem"
    )
    return min(admissible, key=lambda columns: max(map(len, columns)))


def sliced_layout(view: View) -> Layout:
    columns = _slices(view)
    (root,) = _span(columns, view.touched)
    behind = len(columns) - 1 - root
    return Layout(columns, root) if root <= behind else Layout(columns[::-1], behind)


def sliced_families(block: View, by_site: bool) -> list[Family]:
    """Every position, sorted by the symmetries that keep the slices. A transposition does not."""
    columns = [tuple(block.sites[j] for j in sites) for sites in _slices(block)]
    flips = (1,) if by_site else (1, -1)
    turns = [[sites[::flip] for sites in columns[::way]] for way in (1, -1) for flip in flips]
    found: list[tuple[Any, list[View]]] = []
    for z in block.boundary:
        views = [View(block.problem, z, sum(turned, ()), block.boundary) for turned in turns]
        shapes = [(list(map(len, t)), shape_of(v)) for t, v in zip(turns, views, strict=True)]
        for shape, images in found:
            if shape in shapes:
                images.append(views[shapes.index(shape)])
                break
        else:
            found.append((shapes[0], views[:1]))
    return [(images[0], images) for _, images in found]
