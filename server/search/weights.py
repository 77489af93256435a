"""Every weight of the ranking of places: score = text + prominence + profile + distance. See docs/searching.md."""

# Text. What was typed comes before what it was expanded to.
WHOLE_NAME = 1.0
AS_TYPED = 0.04  # on top, where the name is just what was typed, accents and all
LETTER_AS_TYPED = 0.15  # on top, for "S Street" against "South Street"
OTHER_WORD_ORDER = 0.98
NAMED_KIND = 0.97  # "apteekki": only a namesake about as near comes before the nearest pharmacy
START_OF_NAME = 0.9  # while typing; and the weight of how much of it is there
START_COVERAGE_WEIGHT = 0.08
PART_OF_NAME = 0.82
COVERAGE_WEIGHT = 0.13  # times the share of the name that was typed
NOT_IN_NAME = 0.82  # less the costs below
EXPANDED_KIND = 0.78  # for a perfect fit
FIT_WEIGHT = 0.5  # times what the fit lacks

# What each liberty taken with a word costs.
OTHER_NAME_COST = 0.03  # a translation, an old name or a brand, against the main name
VARIANT_COST = 0.015  # an abbreviation, or "ue" for "ü"
PLURAL_COST = 0.06
SLIP_COST = 0.09  # each
SPARE_WORD_COST = 0.16
FLAT_COST = 0.03  # for each of a flat's number and its stairway
UNKNOWN_NUMBER_COST = 0.1
AS_KIND_COST = 0.01  # the word is not in the name, but says what kind of place it is
IN_ADDRESS_COST = 0.02
IN_TEXT_COST = 0.04
IN_DETAILS_COST = 0.1
FAR_NAMESAKE_COST = 0.25  # a small town far away that is called like an everyday need
ALTERNATE_TOWN_NAME_COST = 0.05  # GeoNames' alternate names include many that nobody uses

# Enough for a city on another continent to beat a pub of its name next door, and too little for a village to.
PROMINENCE_WEIGHT = 0.55

# Profile. 0.06 makes up for three times the distance.
INTEREST = 0.06
LEARNED_INTEREST = 0.04  # at most
NEED_MET = 0.06
NEED_DENIED_COST = 0.12

# Distance
TENFOLD_DISTANCE_COST = 0.125
NEXT_DOOR_METRES = 200  # differences well below this hardly count
LOCALITY_REACH_METRES = 3_000  # a town is here long before its centre is
UNLOCATED_METRES = 50_000  # what has no location ranks as if it were this far
UNKNOWN_HOURS_METRES = 3_000  # when a time is asked for, a place without hours comes as if it were this much farther
COMPARED_METRES = 10_000  # how far "the shortest wait" looks, or twice as far as the nearest that reports one

# A reading whose best result scores this is taken without guessing at other ones.
GOOD_ENOUGH = 0.8
GOOD_ENOUGH_TEXT = 0.83  # or that has all the words as they were typed, within the reach below
GOOD_ENOUGH_METRES = 500_000
SAME_REGION_METRES = 100_000  # the reach for a town, as some village is called like almost any slip
