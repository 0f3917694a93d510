"""A plain query says when it mixes learned earlier copies."""

import msbnlang


def test_only_a_query_that_leaves_a_learned_copy_open_gets_the_note(tmp_path):
    (path := tmp_path / "truth.msbn").write_text("""
        var Wear, Trip: {no, yes}
        network truth {
          cpt Wear = noisy_or(Wear[-1]: 0.7, leak: 0.1)
          cpt Trip = noisy_or(Wear[-1]: 0.5, Wear[-2]: 0.5, leak: 0.1)
        }""")
    written = msbnlang.read(path)
    learned = msbnlang.learn(msbnlang.sample(written, 2000))

    (note,) = msbnlang.query(learned, targets=["Trip"]).notes
    assert "`Wear[-1]` and `Wear[-2]` as independent" in note
    given = {"Wear[-1]": "yes", "Wear[-2]": "no"}
    assert not msbnlang.query(learned, given, targets=["Trip"]).notes
    assert not msbnlang.query(written, targets=["Trip"]).notes
