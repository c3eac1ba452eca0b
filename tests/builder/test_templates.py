import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builder import limits
from builder.errors import PlatformError
from builder.spec import sandbox, templates

OPERANDS = st.sampled_from(["s", "n", "l", "d", "gone", "0", "-1", "1.5", "''", "'%'", "(1..9)", "99999999999"])
FILTERS = st.builds(
    lambda name, arguments: f"{name}: {', '.join(arguments)}" if arguments else name,
    st.sampled_from(sorted(sandbox.SANDBOX.filters)),
    st.lists(OPERANDS, max_size=2),
)
VALUES = {"s": "ab " * 500, "n": 10**20, "l": [1, "a", None, {"a": 1}], "d": {"a": [1]}}


@given(st.lists(st.sampled_from(["{{ 1 | plus: 1 }}", "{% if %}", "{{"]) | st.text()).map("".join))
def test_a_value_is_never_evaluated(text):
    assert templates.render("<{{ value }}>", {"value": text}) == f"<{text}>"


@settings(max_examples=300)
@given(OPERANDS, st.lists(FILTERS, min_size=1, max_size=3))
def test_any_chain_of_filters_gives_bounded_text_or_a_clear_error(operand, filters):
    with contextlib.suppress(PlatformError):
        text = templates.render(f"{{{{ {operand} | {' | '.join(filters)} }}}}", VALUES)
        assert len(text) <= 4 * limits.TEMPLATE_CHARACTERS


@pytest.mark.parametrize(
    "source",
    [
        "{% for a in (1..999999999) %}x{% endfor %}",
        "{% for a in (1..999) %}{% for b in (1..999) %}{% endfor %}{% endfor %}",
        "{% for a in (1..99) %}{% assign s = s | append: s %}{% endfor %}",
        "{% for a in (1..99) %}{% capture s %}{{ s }}{{ s }}{% endcapture %}{% endfor %}",
        "{% for a in (1..99) %}{% assign n = n | times: n %}{% endfor %}",
        "{{ s | replace: 'a', s | replace: 'a', s }}",
        "{{ (1..999999999) | join: s }}",
        "{{ 'now' | date: '%999999999Y' | size }}",
    ],
)
def test_a_template_that_grows_without_end_is_stopped(source):
    with pytest.raises(PlatformError, match="failed"):
        templates.render(source, VALUES)


def test_a_template_reaches_no_attributes():
    assert templates.render("{{ s.__class__ }}{{ d.items }}{{ s.upper }}", VALUES) == ""


@pytest.mark.parametrize(
    "source",
    [
        "Hi {{ s",
        "{{ s }} {% if s",
        "{% if s {{ s }}",
        "{{ s {% if s %}{% endif %}",
        "{% include 'a' %}",
        "{% render 'a' %}",
        "{{ s | upcas }}",
        pytest.param("{% if s %}" * 2000, id="deep"),
    ],
)
def test_a_template_that_cannot_run_is_refused_when_it_is_saved(source):
    with pytest.raises(ValueError, match=r"not a valid template|unknown filter"):
        templates.checked(source)


@pytest.mark.parametrize(("n", "size", "limit"), [(10_001, 1, "10,000 loop"), (1_001, 1_000, "1,000,000 characters")])
def test_a_template_past_a_limit_names_it(n, size, limit):
    with pytest.raises(PlatformError, match=limit):
        templates.render("{% for i in (1..n) %}{{ s }}{% endfor %}", {"n": n, "s": "x" * size})
