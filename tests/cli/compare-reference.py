# SPDX-License-Identifier: GPL-2.0-or-later
"""compare-reference.py XCMISS CASE: checks `xcmiss compare` against SciPy, in this folder."""
import itertools
import json
import pathlib
import subprocess
import sys

import numpy as np
from scipy import optimize, stats

MARGIN = 1.05


def write_side(name, domains, paired):
    pathlib.Path(name).mkdir(parents=True)
    for i in range(len(domains[0])):
        run = {"schema": 1, "seconds": 3.0, "events": ["llc-misses"], "domains": [
            {"id": d, "name": f"d{d}", "counts": {"llc-misses": int(counts[i])}}
            for d, counts in enumerate(domains)]}
        if paired:
            run["experiment"] = {"id": "e", "variant": name, "pair": i}
        # Only the pair's number may pair runs, never the order of the files.
        pathlib.Path(name, f"{i if name.endswith('a') else 999 - i}.json").write_text(json.dumps(run))


def t_test(a, b, paired, alternative="two-sided"):
    if paired:
        return stats.ttest_rel(b, a, alternative=alternative).pvalue
    return stats.ttest_ind(b, a, equal_var=False, alternative=alternative).pvalue


def error(a, b, paired):
    return stats.sem(b - a) if paired else np.hypot(stats.sem(a), stats.sem(b))


def critical_t(a, b, paired):
    welch = error(a, b, False) ** 4 / sum(stats.sem(x) ** 4 / (len(x) - 1) for x in (a, b))
    return stats.t.ppf(0.975, len(a) - 1 if paired else welch)


def on_logs(a, b, paired):
    x, y, bound = np.log(a), np.log(b), np.log(MARGIN)
    ratio, half = stats.gmean(b) / stats.gmean(a), critical_t(x, y, paired) * error(x, y, paired)
    return {"a": stats.gmean(a), "b": stats.gmean(b), "ratio": ratio, "p": t_test(x, y, paired),
            "ci": ratio * np.exp([-half, half]),
            "tost": max(t_test(x - bound, y, paired, "greater"), t_test(x + bound, y, paired, "less"))}


def on_counts(a, b, paired):
    """Fieller's interval, by searching for the ratios that are just rejected."""
    ratio, t = b.mean() / a.mean(), critical_t(a, b, paired)

    def excess(r):
        return abs(b.mean() - r * a.mean()) / error(r * a, b, paired) - t

    return {"a": a.mean(), "b": b.mean(), "ratio": ratio, "p": t_test(a, b, paired),
            "ci": [optimize.brentq(excess, 0, ratio), optimize.brentq(excess, ratio, 1e3)],
            "tost": max(t_test(a / MARGIN, b, paired, "greater"), t_test(a * MARGIN, b, paired, "less"))}


def holm(p):
    order = np.argsort(p)
    return np.minimum(np.maximum.accumulate(np.take(p, order) * np.arange(len(p), 0, -1)), 1)[np.argsort(order)]


def closed_test(p, primary):
    """Adjusted p by the closure principle, which needs no order of steps: the largest p of any
    weighted Bonferroni test of a set of hypotheses that has this one in it."""
    adjusted = np.zeros(len(p))
    for size in range(1, len(p) + 1):
        for subset in itertools.combinations(range(len(p)), size):
            groups = [[i for i in subset if primary[i] == which] for which in (True, False)]
            shares = (0.8, 0.2) if all(groups) else (1, 1)
            joint = min(p[i] * len(group) / share for group, share in zip(groups, shares) for i in group)
            adjusted[list(subset)] = np.maximum(adjusted[list(subset)], min(joint, 1))
    return adjusted


def verdict(row):
    if row["p_adjusted"] < 0.05:
        return "lower" if row["ratio"] < 1 else "higher"
    inside = 1 / MARGIN <= row["ci"][0] and row["ci"][1] <= MARGIN
    return "equivalent" if inside and row["p_equivalent_adjusted"] < 0.05 else "inconclusive"


def check(folder, a, b, paired, primaries=0):
    write_side(f"{folder}/a", a, paired)
    write_side(f"{folder}/b", b, paired)
    rows = json.loads(subprocess.check_output(
        [sys.argv[1], "compare", f"{folder}/a", f"{folder}/b", "--metric=llc-misses", "--format=json"]
        + [f"--primary=d{d}:llc-misses" for d in range(primaries)]))["comparisons"]
    expected = [(on_logs if min(x.min(), y.min()) > 0 else on_counts)(x, y, paired)
                for x, y in zip([*a, sum(a)], [*b, sum(b)])]
    adjust = (lambda p: closed_test(p, [i < primaries for i in range(len(p))])) if primaries else holm
    different, equivalent = adjust([e["p"] for e in expected]), adjust([e.pop("tost") for e in expected])
    for row, want, p, q in zip(rows, expected, different, equivalent, strict=True):
        want.update(p_adjusted=p, p_equivalent_adjusted=q)
        for key, value in want.items():
            np.testing.assert_allclose(row[key], value, rtol=1e-6, err_msg=f"{key} of {row}")
        assert row["verdict"] == verdict(want), row
    return {row["verdict"] for row in rows}


def main(case):
    random, paired, verdicts = np.random.RandomState(1), case == "paired", set()

    def draw(runs, changes, noises):
        return [np.round(1e7 * c * random.lognormal(0, s, runs)) for c, s in zip(changes, noises)]

    if case == "zeros":
        a, b = np.array([0., 90, 70, 110, 40, 60, 85]), np.array([150., 210, 0, 260, 180, 140, 230])
        check("welch", [a], [b[:6]], False)
        check("paired", [a], [b], True)
        return
    if case == "primary":
        for i in range(12):
            changes = random.choice([0.8, 0.9, 0.95, 1], 6) if i % 2 else [0.9] * 6
            verdicts |= check(f"{i}", draw(10, [1] * 6, [.05] * 6), draw(10, changes, [.05] * 6), True, 1 + i % 5)
        assert {"lower", "inconclusive"} <= verdicts, verdicts
        return
    for m, n in [(2, 2), (3, 3), (10, 10), (45, 45)] + ([] if paired else [(2, 9), (40, 5)]):
        verdicts |= check(f"{m}-{n}", draw(m, [1] * 6, [.03, .03, .004, .2, .01, .05]),
                          draw(n, [.8, 1.1, 1, 1, 1.02, 1.04], [.03, .09, .004, .1, .01, .02]), paired)
    assert len(verdicts) == 4, verdicts


main(sys.argv[2])
