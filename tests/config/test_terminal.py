from server.common.printable import printable


def test_joined_emoji_stay_whole_and_control_characters_go():
    assert printable("Lab 👩\u200d🔬\x1b[2J\u202e") == "Lab 👩\u200d🔬 [2J "
