"""Every weight of the ranking of pages, feeds and events. Their scores are on the scale of `weights`."""

# Words, by BM25F. These two are its usual constants.
SATURATION = 1.5
LENGTH_SHARE = 0.75
TITLE_LENGTH_SHARE = 0.3
USUAL_TITLE_WORDS = 9  # and of all the links to a page
# What counts as how much of one use of the word in the text.
SYNONYM = 0.4
IN_ADDRESS = 0.8  # the text is about the town, whether or not it names it
OF_THE_TOPIC = 1.5  # "floods" for a text that was categorised so
IN_THE_TOPIC = 0.5  # "football" for one about sport, if it has the word too
SIDE_BY_SIDE = 0.15  # of the commoner word's rarity, for two words that follow each other as they did in the query

# The text score runs from the floor up by the span. A passing mention stays below a place that answers the need.
FLOOR = 0.45
SPAN = 0.45
WHOLE_TITLE = 0.08  # times the share of the title that was asked for
EVENT = 0.15  # one can go to it, as to a place: with the words in its title it ranks like a place of that name
GUESS_COST = 0.2  # against a place's score, for a title that is half typed or spelled nearly so
FEED_COST = 0.15  # news comes before the feeds that carry it, unless one is asked for by its title
PROMINENCE = 0.08  # for the best linked page. It decides among equals, and counts less than a word in the title
SEVERITY = {"": 0.0, "minor": 0.0, "moderate": 0.02, "severe": 0.06, "extreme": 0.1}

# Freshness. Ten days cost about what it does to have the word in the text and not in the title.
TENFOLD_AGE_COST = 0.12
NEW_SECONDS = 86_400
UNDATED_SECONDS = 90 * 86_400
LONGEST_RUNNING_SECONDS = 86_400  # an exhibition that has been on for months ranks like tomorrow's concert

# Nearness. News from across town is as local as news from next door.
TENFOLD_DISTANCE_COST = 0.1
LOCAL_METRES = 5_000
UNLOCATED_METRES = 500_000.0  # a little behind what is about one's own country
UNLOCATED_PAGE_METRES = 20_000.0  # most of a site's pages hold wherever the site does
ASKED_FOR_NEARNESS = 2.0  # with "near me" or "near Cagliari"
NEAR_METRES = 150_000  # how far "near Cagliari" goes. A quake is felt that far

# An item about a wide area is in a smaller one only if it is no vaguer than these allow.
VAGUEST_ANYWHERE_METRES = 60_000  # a province
VAGUENESS_PER_SIZE = 4

STEP_ASIDE = 0.001  # by which one result is put behind another that has precedence
