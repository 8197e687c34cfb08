from tests.monitoring.reference import PAGE, current_page


def test_manual_lists_the_catalogue():
    assert PAGE.read_text() == current_page(), "run `python -m tests.monitoring.reference`"
