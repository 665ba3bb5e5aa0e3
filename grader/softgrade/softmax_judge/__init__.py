"""Judges softmax, cross-entropy and their gradients exactly, as programs or functions."""

# The names by which its functions are recognised where no table gives them.
USUAL_NAMES = (
    r"(?i)(?!test)\w*(soft_?max|entropy|loss|cost|grad|deriv|sigmoid|prob|xent|nll|bce)\w*"
)
EXTRAS = ("log-softmax", "multilabel", "precision")
QUERIES = ("probs", "loss", "grad", "logprobs", "sigmoid", "bce", "bcegrad")
# What libraries call their own, which a student's function should not lean on.
READY_MADE = (
    r"(?:log_?)?softmax|log_loss|nll_?loss"
    r"|(?:sparse_)?(?:softmax_|categorical_|binary_)?cross_?entropy\w*"
)
