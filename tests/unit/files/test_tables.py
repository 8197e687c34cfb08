import io
import json
from datetime import UTC, date, datetime

import openpyxl
import pytest

from upsilon.errors import Refusal

WON, DRAWN, LOST = (1, 2), (1, 1), (2, 1)
PLAIN = "date,home,away,home score,away score\n2024-01-30,Añn,Bo,2,1\n2024-01-31,Bo,Cy Li,0,0\n"


@pytest.mark.parametrize(
    ("table", "ranks"),
    [
        ("winner,loser,draw\na,b,\na,b,yes", [WON, DRAWN]),
        ("winner,loser,result\na,b,resigned\na,b,draw", [WON, DRAWN]),
        ("White,Black,Result\na,b,1-0\na,b,1/2-1/2\na,b,½-½\na,b,0–1\na,b,black wins", [WON, DRAWN, DRAWN, LOST, LOST]),
        ("team1,team2,result\na,b,1\na,b,0.5\na,b,0", [WON, DRAWN, LOST]),
        ("team1,team2,result\na,b,1\na,b,X\na,b,2", [WON, DRAWN, LOST]),
        ("team1,team2,result\na,b,1\na,b,0\na,b,-1", [WON, DRAWN, LOST]),
        ("HomeTeam,AwayTeam,FTR\na,b,H\na,b,D\na,b,A", [WON, DRAWN, LOST]),
        ("player_a,player_b,result\nx,y,A\nx,y,tie\nx,y,B", [WON, DRAWN, LOST]),
        ("player,opponent,outcome\na,b,Win\na,b,L", [WON, LOST]),
        ("player1,player2,winner\n1,2,1\n2,1,1\n1,2,draw", [WON, LOST, DRAWN]),
        ("player,opponent,score\na,b,1\na,b,0.5", [WON, DRAWN]),
        ("p1,p2,score\na,b,10-9\na,b,2:2", [WON, DRAWN]),
        ("p1,p2,score1,score2,winner\na,b,1,1,b\na,b,2,1,", [LOST, WON]),
        ("p1;p2;score1;score2\na;b;1,5;1,25\na;b;999;1.000", [WON, LOST]),
    ],
)
def test_ways_to_write_a_result(read, table, ranks):
    found = read(table)
    assert ([match.ranks for match in found.matches], found.problems) == (ranks, {})


@pytest.mark.parametrize(
    "table",
    [
        PLAIN.replace(",", ";"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", " , "),
        PLAIN.replace("\n", "\r"),
        "\ufeffsep=,\r\n" + PLAIN.replace("\n", ",\r\n\r\n"),
        "[Club] results, 2024\n\n" + PLAIN + ",,,,\n  \n" + PLAIN.splitlines()[0],
        "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in PLAIN.splitlines()),
        PLAIN.replace("Bo,2", ' "Bo",2'),
        PLAIN.replace("ñ", "n\u0303"),
        PLAIN.replace("Cy Li", "Cy\xa0Li"),
        PLAIN.replace("2,1", "2.0,1e0"),
        json.dumps(
            [dict(zip(PLAIN.split("\n")[0].split(","), r.split(","), strict=True)) for r in PLAIN.split("\n")[1:3]]
        ),
    ],
)
def test_ways_to_save_a_table(read, table):
    found = read(table)
    assert (found.matches, found.problems) == (read(PLAIN).matches, {})
    assert [(m.teams, m.scores, m.home) for m in found.matches[:1]] == [((("Añn",), ("Bo",)), (2, 1), 0)]


@pytest.mark.parametrize(
    ("text", "clock"),
    [
        *((text, (0, 0)) for text in ["2024-01-31", "31/01/2024", "1/31/24", "31.1.2024", "2024/1/31", "20240131"]),
        *((text, (0, 0)) for text in ["31 Jan 2024", "Wednesday, January 31st, 2024", "31-Jan-24", "45322"]),
        *((text, (18, 30)) for text in ["2024-01-31T19:30:00+01:00", "1/31/2024 6:30 PM", "2024-01-31 18:30 UTC"]),
        *((text, (18, 30)) for text in ["1706725800", "1706725800000", "45322.7708333"]),
    ],
)
def test_ways_to_write_a_date(read, text, clock):
    assert read(f'date,winner,loser\n"{text}",a,b').matches[0].at == datetime(2024, 1, 31, *clock, tzinfo=UTC)


def test_what_is_in_doubt_needs_a_flag(read):
    dates = "date,winner,loser\n01/01/2024,a,b\n01/02/2024,a,b\n"
    with pytest.raises(Refusal, match="line 3: date '01/02/2024' could be day-first or month-first"):
        read(dates)
    with pytest.raises(Refusal, match="is day-first, but '01/13/2024' is month-first"):
        read(dates + "13/01/2024,a,b\n01/13/2024,a,b\n")
    for how, month in (("day-first", 2), ("month-first", 1), ("%d/%m/%Y", 2)):
        assert read(dates, dates=how).matches[1].at.month == month
    with pytest.raises(Refusal, match="--dates takes"):
        read(dates, dates="%d/%d/%Y")
    numbers = "p1;p2;score1;score2\na;b;1.234;5\n"
    with pytest.raises(Refusal, match=r"line 2.*--decimal"):
        read(numbers)
    assert [read(numbers, decimal=mark).matches[0].scores[0] for mark in ".,"] == [1.234, 1234]
    assert list(read("p1,p2,result\na,b,2\na,b,0\n").problems) == [2, 3]


def test_rows_are_put_in_date_order(read):
    def lines(*days):
        return read("date,winner,loser\n" + "".join(f"{day and f'2024-01-0{day}'},a,b\n" for day in days)).lines

    assert lines(3, 2, 2, 1) == [5, 4, 3, 2]
    assert lines(1, 3, "", 2, 2, 4) == [2, 5, 6, 3, 4, 7]
    assert read("date,time,winner,loser\n2024-01-01,19:00,a,b\n2024-01-01,9:00,a,b\n").lines == [3, 2]


@pytest.mark.parametrize("quoting", ["", '"two\nlines"'])
def test_each_bad_row_is_reported_with_its_line(read, quoting):
    rows = {
        "2024-01-01,a,,1,0,": "p2 is empty",
        "2024-02-30,a,b,1,0,": "date '2024-02-30' is not a date",
        "2024-01-01,a,b,n/a,0,": "score1 'n/a' is not a number",
        "2024-01-01,a,b,NaN,0,": "score1 'NaN' is not a number",
        "2024-01-01,a,b,1,,": "score2 is empty",
        "2024-01-01,a,b,,,": "score1 is empty",
        "2024-01-01,a,a,1,0,": "appears twice",
        "2024-01-01,Lee, Ann,b,1,0,note": "more cells",
        "2024-01-01,a\x1b[0m,b,1,0,": "control character",
    }
    found = read("\n".join(["Title", "date,p1,p2,score1,score2,note", f"2024-01-01,a,b,1,0,{quoting}", "", *rows]))
    assert found.lines == [3]
    for line, cause in enumerate(rows.values(), 5 + quoting.count("\n")):
        assert cause in found.problems[line]


def test_quotes_never_swallow_rows_in_silence(read):
    assert len(read('winner,loser\nO"Neil,b\nO"Neil,c\n').matches) == 2
    assert "to line 3" in read('winner,loser,note\na,b,"open\nc,d,\n').problems[2]


def test_flags_name_other_columns(read):
    table = "Champ,Mate,Chump,weight\na,b,c & d,80\n"
    with pytest.raises(Refusal, match=r"'Champ', 'Mate', 'Chump'.*--column"):
        read(table)
    (match,) = read(table, columns={"winner": "champ+mate", "loser": "Chump", "weight": ""}, team_separator="&").matches
    assert (match.teams, match.weight) == ((("a", "b"), ("c", "d")), None)
    with pytest.raises(Refusal, match="the roles are"):
        read(table, columns={"champion": "Champ"})


@pytest.mark.parametrize("table", ["team,won,lost\na,10,3\n", "date,player,opponent,points\n2024-01-01,a,b,3\n"])
def test_other_tables_are_not_taken_for_matches(read, table):
    with pytest.raises(Refusal, match="--column"):
        read(table)


def test_doubles_golf_and_grounds(read):
    assert read("winner1,winner2,loser1,loser2\na,b,c,\n").matches[0].teams == (("a", "b"), ("c",))
    with pytest.raises(Refusal, match="player3"):
        read("player1,player2,player3,player4,result\na,b,c,d,1\n")
    assert read("p1,p2,score1,score2\na,b,70,72\n", lower_wins=True).matches[0].ranks == WON
    assert "goes against the scores" in read("p1,p2,score1,score2,winner\na,b,70,72,a\n").problems[2]
    assert [m.home for m in read("team1,team2,result,neutral\na,b,1,0\na,b,1,TRUE\n").matches] == [0, None]
    assert [m.home for m in read("winner,loser,home\na,b,b\na,b,\n").matches] == [1, None]


def test_a_row_for_each_participant(read):
    table = """match_id,player,team,place,points,home,played,left
        g1,a,red,1st,3,,,
        g2,a,,DNF,,,,
        g1,c,blue,2,1,yes,50%,
        g1,b,red,1,4,,,yes
        g2,b,,T1,,,,
        g2,c,,T1,,,,

        g3,a,,1,,,,
        g4,a,,1,,,,
        g4,b,,soon,,,,
    """
    found = read(table)
    teams, race = found.matches
    assert (teams.id, teams.teams, teams.ranks, teams.scores) == ("g1", (("a", "b"), ("c",)), WON, (7, 1))
    assert (teams.home, teams.played, teams.left) == (1, {"c": 0.5}, ("b",))
    assert (race.teams, race.ranks, race.scores) == ((("a",), ("b",), ("c",)), (2, 1, 1), None)
    assert list(found.problems) == [9, 10, 11]
    assert found.problems[11] == "place 'soon' is not a place"


def test_participants_are_grouped_by_date_and_label(read):
    table = "id,date,game,name,score\n1,2024-01-02,1,a,5\n2,2024-01-02,1,b,9\n3,2024-01-01,1,a,5\n4,2024-01-01,1,c,5\n"
    assert [(m.teams[1], m.ranks) for m in read(table).matches] == [(("c",), DRAWN), (("b",), LOST)]


@pytest.mark.parametrize(
    "table", ["", "\n", "[]", "winner,loser", "match,player,place\n", PLAIN.split("\n")[0] + "\n\n"]
)
def test_empty_tables(read, table):
    found = read(table)
    assert (found.matches, found.problems) == ([], {})


def test_other_encodings_are_named_and_never_guessed(read):
    with pytest.raises(Refusal, match=r"line 2 is not UTF-8.*--encoding"):
        read(PLAIN.encode("cp1252"))
    assert read(PLAIN.encode("cp1252"), encoding="cp1252").matches == read(PLAIN).matches


def test_workbooks(read):
    def saved():
        book.save(stream := io.BytesIO())
        return stream.getvalue()

    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("2024")
    rows = [
        [date(2024, 1, 30), "Añn", "Bo", 2, 1],
        [],
        [date(2024, 1, 31), "Bo", "Cy Li", 0, 0],
        [None, 7, 8, "#N/A", 1],
    ]
    for row in [[], ["Results"], PLAIN.split("\n")[0].split(","), *rows]:
        sheet.append([None, *row])
    found = read(saved(), "club.xlsx")
    assert (found.matches, found.lines, list(found.problems)) == (read(PLAIN).matches, [4, 6], [7])
    book.copy_worksheet(sheet)
    with pytest.raises(Refusal, match="--sheet: '2024', '2024 Copy'"):
        read(saved())
    assert len(read(saved(), sheet="2024").matches) == 2
    with pytest.raises(Refusal, match="workbook cannot be read"):
        read(saved()[:500])
