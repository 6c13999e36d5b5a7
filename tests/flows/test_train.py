from support import invented, train, write_jsonl


def test_only_new_articles_are_segmented(trained, tmp_path):
    again = train(trained)
    assert (again.state, again.segmented, again.promoted) == ("Nothing new", 0, False)

    more = train(trained, write_jsonl(tmp_path / "more.jsonl", invented(30, seed=1)))
    assert (more.state, more.segmented, more.counted, more.articles) == ("Promoted", 30, 30, 230)
