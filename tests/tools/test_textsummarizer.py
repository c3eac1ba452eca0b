TEXT = "Dr. Lee studies fire. It was a Tuesday.\n\nA forest fire spreads when the forest is dry. Lunch cost 3.50 then."
FIGURES = "Words: 21\nDifferent words: 18\nSentences: 4\nParagraphs: 2\nWords a sentence: 5.2\nMinutes to read: 1"


def test_each_operation_that_counts_words_gets_its_answer(tools):
    table = [
        (
            {"text": TEXT, "operation": "key_sentences", "count": 2},
            "Dr. Lee studies fire.\nA forest fire spreads when the forest is dry.",
        ),
        ({"text": TEXT, "operation": "keywords", "count": 2}, "fire (2), forest (2)"),
        ({"text": "Der Wald und der Bach und der Wald.", "operation": "keywords"}, "wald (2), bach (1)"),
        ({"text": TEXT, "operation": "statistics"}, f"Characters: {len(TEXT)}\n{FIGURES}"),
        (
            {"text": " Cafe\u0301 \t au\u00a0la\u200bit \r\n\r\n\r\nFin", "operation": "normalize"},
            "Café au lait\n\nFin",
        ),
        ({"text": "?!", "operation": "keywords"}, "There are no such words in the text."),
        ({"text": " "}, "Error: `text` must have 1 to 1,000,000 characters."),
    ]
    tools.check_answers("textsummarizer", table)


def test_the_agents_model_writes_the_summary(tools, model):
    assert tools.one("textsummarizer", text=f"{TEXT} [[say Forests burn.]]", count=99) == "Forests burn."
    instructions, text = model.requests()[1]["messages"]
    assert "at most 10 sentences" in instructions["content"]
    assert text["content"].startswith(TEXT)


def test_key_sentences_stand_in_when_the_model_fails(tools):
    result = tools.one("textsummarizer", text=f"{TEXT} [[status 400]]", count=1)
    assert result.endswith("key sentences:\nA forest fire spreads when the forest is dry.")
