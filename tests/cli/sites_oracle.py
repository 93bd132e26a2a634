"""MotEvo's model by brute force: every layout of sites is written out, and nothing is shared with
the C code. An alignment is a dict from species to text with gaps; its first is the reference."""

import functools
import itertools

import numpy as np
from scipy.special import roots_jacobi

UFE = "UFE"


def reverse_complement(text):
    return text[::-1].translate(str.maketrans("ACGTacgt", "TGCAtgca"))


def weights_of(counts):
    counts = np.asarray(counts, dtype=float)
    return (counts + 0.5) / (counts.sum(axis=1, keepdims=True) + 2)


def newick(tree):
    """A tree is a species, or a tuple of (tree, branch length)."""
    if isinstance(tree, str):
        return tree
    return "(" + ",".join(f"{newick(child)}:{length}" for child, length in tree) + ")"


def column_probability(tree, column, weights):
    """`weights` is an array of sets of four; `column` maps species to bases."""

    def below(node):
        if isinstance(node, str):
            return np.eye(4)[column[node]] if node in column else np.ones(4)
        result = 1
        for child, length in node:
            stay, child_terms = np.exp(-length), below(child)
            anew = (weights * child_terms).sum(axis=-1, keepdims=True)
            result = result * (stay * child_terms + (1 - stay) * anew)
        return result

    return (weights * below(tree)).sum(axis=-1)


@functools.cache
def dirichlet_points(alpha):
    """Gauss-Jacobi points along a broken stick: exact up to degree 9."""
    axes = []
    for i in range(3):
        with np.errstate(invalid="ignore"):  # SciPy divides 0 by 0 in a branch that it drops
            x, mass = roots_jacobi(5, sum(alpha[i + 1 :]) - 1, alpha[i] - 1)
        axes.append(list(zip((x + 1) / 2, mass / mass.sum())))
    points, masses = [], []
    for (a, p), (b, q), (c, r) in itertools.product(*axes):
        points.append([a, (1 - a) * b, (1 - a) * (1 - b) * c, (1 - a) * (1 - b) * (1 - c)])
        masses.append(p * q * r)
    return np.array(points), np.array(masses)


def window_of(alignment, start, length):
    """The bases of each species that fills the window; empty if the reference does not."""
    name, reference = next(iter(alignment.items()))
    columns = [i for i, letter in enumerate(reference) if letter != "-"][start : start + length]
    span = range(columns[0], columns[-1] + 1)
    found = {}
    for species, text in alignment.items():
        if all(text[i].upper() in "ACGT" if i in columns else text[i] == "-" for i in span):
            found[species] = ["ACGT".index(text[i].upper()) for i in columns]
    return found if name in found else {}


def window_ratio(tree, window, weights, background):
    """The motif's ratio on one strand, or with `weights` of None the unknown element's."""
    if not window:
        return 0
    if weights is not None:
        reference = next(iter(window))
        at = np.arange(len(weights))
        window = {
            species: bases
            for species, bases in window.items()
            if species == reference or np.prod(weights[at, bases] / background[bases]) > 1
        }
    points, masses = dirichlet_points(tuple(background))
    ratio = 1
    for i, bases in enumerate(zip(*window.values())):
        column = dict(zip(window, bases))
        if weights is None:
            ratio *= column_probability(tree, column, points) @ masses
        else:
            ratio *= column_probability(tree, column, weights[i])
        ratio /= column_probability(tree, column, background)
    return ratio


def posteriors(alignment, motifs, prior, tree=None, ufe=(0, 0), background=(0.25,) * 4):
    """Maps (motif, start, strand) to its posterior. All `motifs` compete; `ufe` is a weight and a
    length, and `prior` the background's."""
    tree = tree or next(iter(alignment))
    bases = len(next(iter(alignment.values())).replace("-", ""))
    share = (1 - prior) / (len(motifs) + ufe[0])
    kinds = [(UFE, "+", ufe[1], share * ufe[0], None)] if ufe[0] else []
    for name, counts in motifs.items():
        weights = weights_of(counts)
        kinds.append((name, "+", len(weights), share / 2, weights))
        kinds.append((name, "-", len(weights), share / 2, weights[::-1, ::-1]))
    choices = [[] for _ in range(bases)]
    for name, strand, length, kind_prior, weights in kinds:
        for start in range(bases - length + 1):
            window = window_of(alignment, start, length)
            ratio = window_ratio(tree, window, weights, np.array(background))
            choices[start].append(((name, start, strand), length, kind_prior * float(ratio)))

    def layouts(at, sites, probability):
        if at == bases:
            yield sites, probability
            return
        yield from layouts(at + 1, sites, probability * prior)
        for site, length, factor in choices[at]:
            yield from layouts(at + length, (*sites, site), probability * factor)

    sums = {site: 0 for starting in choices for site, _, _ in starting}
    total = 0
    for sites, probability in layouts(0, (), 1):
        total += probability
        for site in sites:
            sums[site] += probability
    return {site: value / total for site, value in sums.items() if site[0] != UFE}
