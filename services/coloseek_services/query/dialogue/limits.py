"""How much a dialogue may bring, and how much of it one round uses. docs/feedback.md states them for users."""

MAX_JUDGEMENTS = 1_000
MAX_CHOICES = 100
MAX_SCREEN = 64  # images in one choice, and groups in one overview
MAX_PAIRS = 1_000
MAX_ZOOM = 32
MAX_MAP = 500
MAX_NEIGHBORS = 16
MAX_TYPICAL = 32

JUDGEMENTS_USED = 400  # the latest; the cost of fitting grows with the cube
SHOWN_USED = 400  # likewise, of the images in choices
BOXES_USED = 8  # each must be cut out and described; an older one counts as its whole image
RIGHT_VIEWS, WRONG_VIEWS = 2, 2  # each costs up to as much as a search
MAX_CENTERS = MAX_ZOOM * MAX_SCREEN
