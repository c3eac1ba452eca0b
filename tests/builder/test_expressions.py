import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder.spec.expressions import Term, holds_run, parse_terms

NAMES = st.text("abc_*1é", min_size=1, max_size=4)
TERMS = st.recursive(
    st.builds(Term, NAMES, st.just(())), lambda inner: st.builds(Term, NAMES, st.lists(inner).map(tuple)), max_leaves=8
)


@given(st.lists(TERMS, max_size=3))
def test_written_terms_parse_back(terms):
    assert parse_terms(", ".join(map(str, terms))) == tuple(terms)


@given(st.text("a*(), ", max_size=20))
def test_any_text_is_refused_with_a_reason_or_has_paired_brackets(text):
    try:
        terms = parse_terms(text)
    except ValueError as error:
        assert str(error).startswith(("has a", "needs a comma"))
    else:
        assert text.count("(") == text.count(")")
        assert holds_run(terms, terms)


def test_nesting_is_bounded():
    with pytest.raises(ValueError, match="nested more than 50"):
        parse_terms("a(" * 1000 + ")" * 1000)


@pytest.mark.parametrize(
    ("run", "holds"),
    [("A(x)", True), ("a(*), b", True), ("*, c(y)", False), ("b, a(x)", False), ("a", False), ("a(x), c(*)", False)],
)
def test_a_run_matches_neighbours_in_order(run, holds):
    assert holds_run(parse_terms("a(x), b, c(*)"), parse_terms(run)) == holds
