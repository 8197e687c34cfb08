from hashlib import blake2b

TABLE = "date,winner,loser\n2024-01-30,ann,bo\n2024-01-31,ann,bo\n2024-01-31,ann,bo\n"


def test_the_recipe_never_changes(read):
    digest = blake2b(b"at 1706659200000\nann\nbo", digest_size=10).hexdigest()
    assert read(TABLE).ids[1:] == [f"{digest}-1", f"{digest}-2"]


def test_ids_ignore_spelling_order_result_and_form(read):
    ids = read(TABLE).ids
    assert len(set(ids)) == 3
    other = "Player 1;Player 2;Score;Date\nbo;ann;3-0;31.1.2024\nann;bo;1-1;31.1.2024\nann;bo;0-2;30.1.2024\n"
    assert read(other, "other.csv", source="x").ids == ids
    assert read(TABLE + "2024-02-01,bo,ann\n").ids[:3] == ids
    assert read('{"at": "2024-01-30T00:00:00Z", "teams": [["bo"], ["ann"]], "ranks": [1, 1]}').ids == ids[:1]


def test_sides_are_part_of_the_id(read):
    first, second = read("date,winner,loser\n2024-01-30,a+b,c\n2024-01-30,a,b+c\n", team_separator="+").ids
    assert first.split("-")[0] != second.split("-")[0]


def test_undated_rows_need_a_source_to_be_published(read):
    undated = "winner,loser\nann,bo\n"
    assert "--source" in read(undated, need_source=True).problems[2]
    assert read("id,winner,loser\n7,ann,bo\n", need_source=True).ids == ["7"]
    spring, again, autumn = (read(undated, need_source=True, source=name) for name in ("spring", "spring", "autumn"))
    assert spring.ids == again.ids != autumn.ids
    assert spring.matches[0].at is None
