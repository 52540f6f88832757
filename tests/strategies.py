from hypothesis import strategies as st

from hiercode.core.hierarchy import Hierarchy

SEVEN = Hierarchy.from_paths([("a", "x"), ("a", "y"), ("b", "x"), ("b", "y")])


@st.composite
def trees(draw, most=7):
    """Random trees with at least two leaves."""
    paths = [(), ("a",), ("b",)]
    for number in range(draw(st.integers(0, most - 3))):
        paths.append((*draw(st.sampled_from(paths)), f"n{number}"))
    return Hierarchy.from_paths(paths)


seeds = st.integers(0, 2**32 - 1)
