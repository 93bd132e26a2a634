"""Fit tables made without fitactivity."""

from dataclasses import dataclass, field

import numpy as np

from harness import write_rows


@dataclass
class Fit:
    groups: list  # per sample
    activity: np.ndarray  # signatures x samples
    se: np.ndarray
    correlation: np.ndarray
    response: str = "baseline"
    method: str = "ridge"
    lambdas: str = "shared"
    baseline: str = "ctl"
    regulators: list = None
    columns: dict = field(default_factory=dict)

    @property
    def samples(self):
        return [f"s{i}" for i in range(len(self.groups))]

    @property
    def signatures(self):
        return [f"sig{j}" for j in range(len(self.activity))]

    def write(self, path="fit.tsv"):
        rows = [["##xmara-fit", 1], ["##method", self.method], ["##lambdas", self.lambdas]]
        rows += [["##response", self.response], ["##rows", 1000]]
        rows += [["##baseline", self.baseline]] * (self.response == "baseline")
        rows += [["##signatures", len(self.activity)]]
        rows += [["##samplefields", "sample", "group", "lambda", "heldout_r2", *self.columns]]
        for name, group, *rest in zip(self.samples, self.groups, *self.columns.values()):
            rows.append(["##sample", name, group, 1, "NA", *rest])
        for i, name in enumerate(self.samples):
            rows.append(["##correlation", name, *self.correlation[i, : i + 1].tolist()])
        rows.append("signature regulator sample group activity se z".split())
        regulators = self.regulators or self.signatures
        for *names, activity, se in zip(self.signatures, regulators, self.activity, self.se):
            for *labels, a, e in zip(self.samples, self.groups, activity.tolist(), se.tolist()):
                rows.append([*names, *labels, a, "NA" if np.isnan(e) else e, 0])
        return write_rows(path, rows)


def random_fit(groups, signatures=40, seed=1, shared_lambda=True, **settings):
    """Correlated row noise, group effects, and replicate noise that differs between signatures."""
    rng = np.random.default_rng(seed)
    count = len(groups)
    member = np.equal.outer(groups, np.unique(groups))
    residuals = member @ rng.normal(size=(member.shape[1], 200)) + rng.normal(size=(count, 200))
    se = np.outer(rng.uniform(0.01, 0.1, signatures), rng.uniform(0.7, 1.4, count))
    if not shared_lambda:
        se *= rng.uniform(0.8, 1.2, se.shape)
    noise = rng.normal(size=se.shape) * rng.lognormal(0, 0.5, (signatures, 1))
    effects = rng.standard_t(3, (signatures, member.shape[1])) @ member.T
    correlation = np.atleast_2d(np.corrcoef(residuals))
    return Fit(list(groups), (noise + effects) * se, se, correlation, **settings)
