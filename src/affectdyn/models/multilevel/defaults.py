"""Default priors, for scores and other series standardised by their overall mean and SD.

`prior_sd` is that of the population mean and of each trait's effect per SD of the trait.
"""

from affectdyn.models.multilevel.structure import Parameter

# The latent level of an item that is mostly on its floor lies several SDs below its mean.
LEVEL = Parameter("", "nonlinear", prior_sd=5.0, spread=1.5)
LOG_SD = Parameter("", "nonlinear", prior_sd=2.0, spread=0.5, technical=True)
INERTIA = Parameter("", "linear", prior_sd=1.0, spread=0.25)
SLOPE = Parameter("", "linear", prior_sd=1.0, spread=0.25)
DRIFT = Parameter("", "nonlinear", prior_sd=1.0, spread=0.25)
THRESHOLD = Parameter("", "nonlinear", prior_sd=0.75, spread=0.3)
LOG_GAP = Parameter("", "nonlinear", prior_sd=0.5, spread=0.15, technical=True)
LOG_RATIO = Parameter("", "nonlinear", prior_sd=0.75, spread=0.2)
COMMON = Parameter("", "common", prior_sd=1.0, technical=True)
LOG_DF = Parameter("log_df", "common", prior_mean=2.0, prior_sd=1.5, start=2.0, technical=True)
# Half-lives are in typical intervals between answers, and steepness is per SD of the threshold variable.
LOG_HALF_LIFE = Parameter("", "nonlinear", prior_sd=1.5, spread=0.5, technical=True)
LOG_STEEPNESS = Parameter("", "common", prior_mean=1.4, prior_sd=0.5, technical=True)
LOG_ERROR_RATIO = Parameter("", "nonlinear", -0.5, prior_sd=0.75, spread=0.25, start=-0.5, technical=True)
PERSON_OUTCOME = Parameter("", "nonlinear", prior_sd=2.0, spread=1.0)
LOGIT_DECAY = Parameter("", "nonlinear", prior_sd=1.5, spread=0.75, technical=True)
