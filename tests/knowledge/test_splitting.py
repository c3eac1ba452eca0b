import io

from hypothesis import given
from hypothesis import strategies as st

from runtime.knowledge.splitting import SIZE, split

BITS = ["word ", "End. ", "\n", "\n\n", "# Title\n", "| a | b |\n", "文字。", "x" * 300, "Some more words here " * 9]


def passages(text):
    return [part.text for part in split(io.StringIO(text))]


@given(st.lists(st.tuples(st.sampled_from(BITS), st.integers(1, 40)), max_size=30))
def test_passages_are_short_and_add_up_to_the_text(runs):
    text = "".join(bit * times for bit, times in runs)
    parts = list(split(io.StringIO(text)))
    assert "".join(part.text[part.repeated :] for part in parts) == text
    assert all(part.repeated < len(part.text) <= SIZE for part in parts)


def test_a_heading_starts_a_passage():
    first, second = "One. " * 100 + "\n\n", "## Second\n\n" + "Two. " * 50 + "\n\n" + "Three. " * 60
    assert passages(first + second) == [first, second]


def test_a_long_paragraph_is_cut_between_sentences_which_overlap():
    for sentence in ("This is sentence number {}. ", "这是第{}个句子，没有空格。"):  # noqa: RUF001
        first, second, *_ = passages("".join(map(sentence.format, range(200))))
        assert first.endswith(sentence[-2:]) and second.startswith(sentence[:3])
        assert second[:100] in first
