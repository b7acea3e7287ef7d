"""What the kernels work on.

Persons come in blocks of `LANES`. Their parameters `theta` are, in this order: the nonlinear random
effects (equilibria, thresholds, log SDs), the linear ones (inertias and other slopes), and the
parameters that are common to all persons or constant, repeated in every lane. Person outcomes come
first of all: they count as nonlinear effects that no equation reads, and that stay at their known values.
"""

from affectdyn.engines.multilevel.kernels.bundle import (
    Bundle,
    Floats1,
    Floats2,
    Floats3,
    Ints1,
    Ints2,
    Lanes1,
    Lanes2,
    Lanes3,
)
from affectdyn.engines.multilevel.kernels.randomness import Random

# Kinds of occasion: those of `models.multilevel.runs`, repeated where the kernels' cache sees them.
GIVEN, SCORED, START = 0, 1, 2
# Cuts that every model has, and the gate between the last two, which is always open.
ZERO, BOTTOM, TOP = 0, 1, 2
ALWAYS = 0
# What `State.moments` holds ahead of the cross-products. The remainder is the part of minus the log
# likelihood that they cannot express.
N_SCORED, N_START, REMAINDER, FIRST_PAIR = 0, 1, 2, 3
# Metropolis moves of population parameters.
SHIFT, SCALE = 0, 1
NO_EFFECT = -1
# How a gate acts on a column: all or nothing, on the part of the value that lies in it, or by degrees.
SWITCHED, MEETING, BLENDED = 0, 1, 2


class Equations(Bundle):
    """A model as tables. Entries that name a parameter are indices into `theta`.

    The series that terms read are: each outcome's deviation from its equilibrium, a series of ones,
    the external series (drift terms first), the fading traces, and the states of hysteresis and of
    smooth transitions.
    """

    outcomes: int
    horizon: int  # the longest lag or delay
    person_outcomes: int
    nonlinear: int
    effects: int
    level: Ints1
    drift: Ints2  # (outcome, drift series)
    log_sd: Ints1
    start_shift: Ints1
    start_log_ratio: Ints1
    correlated: bool
    coupling: Ints2
    log_df: int  # NO_EFFECT for normal innovations
    # cut = cut[anchor] + theta[plus] - theta[minus] + sign exp(theta[gap])
    cut_anchor: Ints1
    cut_plus: Ints1
    cut_minus: Ints1
    cut_sign: Ints1
    cut_gap: Ints1
    # A gate is open where cut[low] <= series[t - delay] < cut[high].
    gate_series: Ints1
    gate_delay: Ints1
    gate_low: Ints1
    gate_high: Ints1
    # Columns of the design: the terms, outcome by outcome; then for each outcome its deviation on scored
    # occasions, its deviation on starts, and ones on starts.
    first_term: Ints1
    column_series: Ints1
    column_lag: Ints1
    column_gate: Ints1
    column_form: Ints1
    column_outcome: Ints1
    column_kind: Ints1
    scored_columns: int  # these and their pairs come before those of the starts
    scored_pairs: int
    pair_left: Ints1  # the pairs of columns whose cross-product can matter
    pair_right: Ints1
    # While its gate is open, a stretch multiplies an outcome's innovation SD by exp(theta[log_ratio]).
    stretch_outcome: Ints1
    stretch_gate: Ints1
    stretch_log_ratio: Ints1
    # A memory is -1 below cut[low], 1 from cut[high] on, and otherwise unchanged. With a steepness it is
    # tanh(exp(theta[steepness]) (series - cut[low]) / 2).
    memory_series: Ints1
    memory_low: Ints1
    memory_high: Ints1
    memory_steepness: Ints1
    # trace[t] = series[t] + logistic(theta[logit]) continues[t] trace[t - 1]
    trace_series: Ints1
    trace_logit: Ints1
    trace_continues: Ints1
    # In continuous time: the series of gaps, or else NO_EFFECT, and the log half-life on each side.
    gap: int
    pull_below: Ints1
    pull_above: Ints1
    coupled_in_time: bool
    log_error_ratio: Ints1
    limits: Floats2  # a person is stable if limits @ linear effects < 1
    moves_moments: Ints1  # for each parameter, whether the cross-products depend on it


class Timeline(Bundle):
    """The occasions that are walked one by one, block after block, each opening with `horizon` blanks."""

    first_step: Ints1
    kind: Lanes1
    lower: Lanes2  # (step, outcome): the limits of the latent score
    upper: Lanes2
    external: Lanes2
    latent: bool
    noisy: bool  # with measurement error the latent scores have no limits, but the recorded ones do
    seen_lower: Lanes2
    seen_upper: Lanes2


class Table(Bundle):
    """Sums over the other occasions, whose scores are exact, accumulated in the order of each switch."""

    used: bool
    first_row: Ints2  # (block, lane + 1)
    search_steps: Ints1
    switch_of_cut: Ints1
    switch_series: Ints1
    first_sum: Ints1  # each switch's range among the sums
    ordered: Floats2  # (switch, row): the switching values, ascending within a person
    prefix: Floats3  # (switch, row, sum): the sums over a person's earlier rows
    totals: Lanes2
    counts: Lanes2
    origin: Lanes2  # (block, outcome): taken off the scores, for precision
    pair_gate: Ints1
    pair_sums: Ints2  # where a pair's count, left sum, right sum and sum of products are


class Sample(Bundle):
    """Each chain has its own, as it draws the predictors that are missing."""

    persons: int
    present: Lanes1  # 0 in the lanes that pad the last block
    predictors: Lanes2
    predictor_products: Floats2
    missing: Lanes2
    trait_precision: Floats2  # empty unless some are missing
    missing_outcomes: Lanes2


class Prior(Bundle):
    gamma_mean: Floats2
    gamma_precision: Floats2
    wishart_df: float
    half_t_df: float  # 0 keeps the Wishart scale `psi` fixed
    half_t_scale: Floats1
    # log density of a common x: -precision (x - mean)^2 / 2 - 2 shape x - rate exp(-2 x)
    common_mean: Floats1
    common_precision: Floats1
    common_shape: Floats1
    common_rate: Floats1


class State(Bundle):
    gamma: Floats2  # (predictor, effect)
    precision: Floats2
    psi: Floats2
    mean: Lanes2  # (block, effect): predictors @ gamma
    theta: Lanes2
    moments: Lanes2
    system: Lanes3  # log likelihood = -(b, -1) system (b, -1)' / 2 in the linear effects b
    log_likelihood: Lanes1
    scores: Lanes2


class Tuning(Bundle):
    """What warm-up has learned of the posterior, shared by the chains."""

    person_centre: Lanes2
    person_spread: Lanes2
    person_factor: Lanes3  # Cholesky factor of a person's covariance, as `functions.factor` leaves it
    response: Lanes3  # how far each effect of a person follows a change in each population mean
    follow: Lanes3  # a person's regression of each effect on each other
    kind: Ints1
    target: Ints1
    source: Ints1  # the predictor of a shift
    partial: Ints1  # whether persons follow by `response`, or in full
    rate: Floats1  # times per sweep of each move, and last of the carried person move
    acceptance: Floats1  # the rate that a move's step adapts towards
    centre: Floats1
    spread: Floats1
    gamma_direction: Floats3
    common_direction: Floats2
    first_walking: int  # earlier moves leave the cross-products as they are
    first_special: int  # then two for each effect's row, and one for the degrees of freedom


class Steps(Bundle):
    """Step sizes, which adapt while `gain` is positive, and the moves that have fallen due."""

    gain: Floats1
    person: Lanes2  # (block, nonlinear effect), and last the carried move
    move: Floats1
    due: Floats1


class Work(Bundle):
    """Scratch space. Most of it describes one block at one value of `theta`."""

    cut: Lanes1
    sd: Lanes1
    start_mean: Lanes1
    start_sd: Lanes1
    ratio: Lanes1
    steepness: Lanes1
    whitener: Lanes2
    pull: Lanes2
    noise_products: Lanes2
    transition: Lanes2
    error_sd: Lanes1
    log_error_sd: Lanes1
    ahead: Lanes3
    series: Lanes2
    error: Lanes1
    cost: Lanes2
    columns: Lanes2
    loading: Lanes1
    sums: Lanes2
    rank: Ints1
    matrix: Lanes2
    vectors: Lanes2
    row: Lanes2
    regressors: Lanes2
    small_matrix: Floats2
    small_factor: Floats2
    small_vectors: Floats2


class Chain(Bundle):
    equations: Equations
    timeline: Timeline
    table: Table
    sample: Sample
    prior: Prior
    tuning: Tuning
    steps: Steps
    now: State
    trial: State
    carried: Lanes2  # each latent score as a standardised position, which parameter moves keep
    tail: Lanes1  # each occasion's Student-t multiplier of the innovation SD
    work: Work
    random: Random


class Record(Bundle):
    gamma: Floats3
    precision: Floats3
    common: Floats2
    persons: Lanes3


class Readout(Bundle):
    sd: Lanes2
    open: Lanes2
