"""tsnewidget beside the other t-SNE programs. Writes the tables and the plot of docs/performance.md."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from contestant import SLOW
from datasets import CACHE, add_mnist_option, dataset_file
from matplotlib.figure import Figure
from peers import fair_environment, peers_python
from report import FIGURES, publish, seconds, table
from yardstick import score

from tsnewidget.engine.threads import usable_cores

OURS, AVX2 = "tsnewidget", "tsnewidget-avx2"
_AVX2_ONLY = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2,+f16c,+lzcnt,+popcnt"}
_FAST = ["tsne-h2pack", "scikit-learn-intelex", "manifolds-rs"]
_ALL = [OURS, AVX2, *_FAST, "tsne-h2pack-exact", "openTSNE", "scikit-learn"]

#: Input → (title, contestants, rounds). A peer is left out where it is known to trail by minutes.
RACES = {
    "mnist-2000": ("MNIST 2,000 × 50", _ALL, 3),
    "mnist-10000": ("MNIST 10,000 × 50", _ALL, 2),
    "mnist-70000": ("MNIST 70,000 × 50", [OURS, AVX2, *_FAST, "openTSNE"], 2),
    "embeddings-20000": ("embeddings 20,000 × 384", [OURS, *_FAST, "tsne-h2pack-exact", "openTSNE"], 2),
    "mnist-1120000": ("MNIST 1,120,000 × 50", [OURS, "tsne-h2pack"], 1),
}
#: Ours alone, against its own time for the first.
KINDS = {
    "mnist-70000": "MNIST × 50",
    "pixels-70000": "MNIST × 784, not reduced",
    "noise-70000": "uniform noise × 50",
    "outliers-70000": "a tight cluster with far outliers",
    "duplicates-70000": "heavy duplicates",
    "clusters-70000": "1,000 small clusters",
}
Results = dict[str, dict[str, float]]


def run_once(contestant: str, data: Path, threads: int) -> dict[str, Any]:
    python = sys.executable if contestant.startswith(OURS) else peers_python()
    environment = fair_environment(threads) | (_AVX2_ONLY if contestant == AVX2 else {})
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "result.npz"
        command = [python, Path(__file__).with_name("contestant.py"), contestant, data, result, str(threads)]
        if contestant.startswith(OURS):  # compile first, lest the compiler count in the peak memory
            subprocess.run([*command, "--warm-up"], env=environment, check=True)
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        return dict(np.load(result))


def race(name: str, mnist: Path | None, threads: int) -> Results:
    """The contestants take turns, and each keeps its fastest round. One far behind runs once."""
    _, contestants, rounds = RACES[name]
    results: Results = {}
    for _ in range(rounds):
        for contestant in contestants:
            peers = [result["seconds"] for other, result in results.items() if not other.startswith(OURS)]
            if contestant in results and (
                contestant in SLOW or results[contestant]["seconds"] > 1.5 * min(peers)
            ):
                continue
            run = run_once(contestant, dataset_file(name, mnist), threads)
            if contestant not in results or run["seconds"] < results[contestant]["seconds"]:
                costs = {"seconds": float(run["seconds"]), "megabytes": float(run["megabytes"])}
                results[contestant] = costs | score(name, mnist, run["embedding"])._asdict()
            print(name, contestant, seconds(float(run["seconds"])), flush=True)
    return results


def race_table(races: dict[str, Results]) -> str:
    rows = []
    for name, results in races.items():
        for place, (contestant, r) in enumerate(sorted(results.items(), key=lambda item: item[1]["seconds"])):
            ratio = r["seconds"] / results[OURS]["seconds"]
            quality = [f"{r[measure]:.3f}" for measure in ("kl", "recall", "error")]
            title = f"**{RACES[name][0]}**" if place == 0 else ""
            rows.append(
                [
                    title,
                    contestant,
                    seconds(r["seconds"]),
                    f"{ratio:.1f}×",
                    *quality,
                    f"{r['megabytes']:,.0f}" if int(name.split("-")[1]) >= 20_000 else "",
                ]
            )
    return table(
        ["input", "program", "time", "against ours", "KL", "recall@10", "1-NN error", "peak MB"], rows
    )


def plot(races: dict[str, Results]) -> Figure:
    figure = Figure(figsize=(2.9 * len(races), 3.4), layout="constrained")
    styles = {
        name: {"color": f"C{i}", "marker": "*" if name == OURS else "o", "s": 50 + 150 * (name == OURS)}
        for i, name in enumerate(_ALL)
    }
    handles = {}
    for axes, (name, results) in zip(
        figure.subplots(1, len(races), squeeze=False)[0], races.items(), strict=True
    ):
        for contestant, r in results.items():
            handles[contestant] = axes.scatter(r["seconds"], r["kl"], **styles[contestant])
        axes.set(title=RACES[name][0], xscale="log", xlabel="seconds")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        axes.margins(0.25)
    figure.supylabel("KL (lower is better)", fontsize="medium")
    figure.legend(
        handles.values(), handles.keys(), loc="outside lower center", ncols=len(handles), frameon=False
    )
    return figure


def kinds_table(mnist: Path | None, threads: int) -> str:
    times = {name: float(run_once(OURS, dataset_file(name, mnist), threads)["seconds"]) for name in KINDS}
    rows = [
        [KINDS[name], seconds(time), f"{time / times['mnist-70000']:.2f}×"] for name, time in times.items()
    ]
    return table(["70,000 rows of", "time", "against MNIST × 50"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_mnist_option(parser)
    parser.add_argument("--threads", type=int, default=usable_cores())
    everything = [*RACES, "kinds", "stages"]
    parser.add_argument(
        "--only", nargs="*", choices=everything, default=everything, help="the rest keep their results"
    )
    given = parser.parse_args()

    for name in RACES:
        if name in given.only:
            (CACHE / f"{name}.json").write_text(json.dumps(race(name, given.mnist, given.threads)))
    races = {
        name: json.loads(file.read_text()) for name in RACES if (file := CACHE / f"{name}.json").exists()
    }
    if races:
        publish("performance.md", "races", race_table(races))
        plot(races).savefig(FIGURES / "time-against-quality.png", dpi=100)
    if "kinds" in given.only:
        publish("performance.md", "kinds", kinds_table(given.mnist, given.threads))
    if "stages" in given.only:
        stages = [
            sys.executable,
            Path(__file__).with_name("stages.py"),
            dataset_file("mnist-70000", given.mnist),
        ]
        subprocess.run(stages, env=fair_environment(given.threads), check=True)


if __name__ == "__main__":
    main()
