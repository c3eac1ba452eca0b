"""How often search finds the answer to XQuAD's questions: python -m benchmarks.knowledge_recall FOLDER

FOLDER holds xquad.LANGUAGE.json files from github.com/google-deepmind/xquad. Each article is one document. A question
counts if one of the top three passages is from its article and holds its answer.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import harness
from tests.support.clients import Api
from tests.support.servers import Installation


def measure(installation: Installation, api: Api, file: Path, options: list[str]) -> str:
    language, articles = file.name.split(".")[1], json.loads(file.read_bytes())["data"]
    (folder := installation.home.parent / language).mkdir()
    questions = []
    for number, article in enumerate(articles):
        text = "\n\n".join(paragraph["context"] for paragraph in article["paragraphs"])
        (folder / (title := f"{number}.txt")).write_text(text, encoding="utf-8")
        questions += [(title, each) for paragraph in article["paragraphs"] for each in paragraph["qas"]]
    command = [sys.executable, "-m", "agentplatform", "knowledge", "add", language, folder, *options]
    if warnings := subprocess.run(command, env=installation.env, capture_output=True, text=True).stderr:
        sys.exit(warnings)
    first = top = 0
    lengths, seconds = [], []
    for title, question in questions:
        started = time.perf_counter()
        hits = api.post(f"/knowledge-bases/{language}/search/", json={"query": question["question"]}).json()["results"]
        seconds.append(time.perf_counter() - started)
        right = [hit["title"] == title and question["answers"][0]["text"] in hit["content"] for hit in hits]
        first, top = first + any(right[:1]), top + any(right)
        lengths += [len(hit["content"]) for hit in hits]
    shares = f"{top / len(questions):.1%} | {first / len(questions):.1%}"
    sizes = f"{statistics.mean(lengths):.0f}, at most {max(lengths)}"
    return f"| {language} | {len(questions)} | {shares} | {sizes} | {statistics.median(seconds) * 1000:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", help='another local model, or "none" for keywords alone')
    options = parser.parse_args()
    if not (files := sorted(options.folder.rglob("xquad.*.json"))):
        parser.error(f"{options.folder} has no xquad.LANGUAGE.json")
    print(f"| Language | Questions | In the top three | First | Characters a passage | Median ms |\n{'|---' * 6}|")
    with harness.fresh_installation() as installation:
        key = installation.run("key", "create").stdout.strip()
        installation.serve()
        with Api(installation.url, key) as api:
            for file in files:
                print(measure(installation, api, file, ["--model", options.model] if options.model else []), flush=True)


if __name__ == "__main__":
    main()
