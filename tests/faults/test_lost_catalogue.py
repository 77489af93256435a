def test_a_lost_catalogue_is_not_quietly_replaced_by_an_empty_one(quick_installation, tmp_path):
    installation = quick_installation()
    installation.run("user", "add", "owner")
    installation.run("backup", tmp_path / "backup.zip")
    for path in installation.data.glob("catalogue.sqlite*"):
        path.unlink()
    for _ in range(2):
        assert "hereabouts restore FILE --force" in installation.run("user", "list", succeeds=False).stderr
    installation.run("restore", tmp_path / "backup.zip", "--force")
    assert "owner" in installation.run("user", "list").stdout
