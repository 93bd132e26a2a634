from pathlib import Path

from harness import BIN, ROOT, fails, read_text, run

DEMO = ROOT / "scripts/demo"


def test_the_demo_finds_what_it_planted_and_names_its_report():
    for _ in range(2):
        shown = run(DEMO, "my demo", env={"XMARA_BIN": str(BIN)}).stdout
    report = Path("my demo/report.html").resolve()
    assert "SIMULATED" in shown.splitlines()[0]
    assert "5 of the 5 planted regulators are in the top 5." in shown
    assert shown.endswith(f"The report is {report}\n")
    assert "A simulated time course" in read_text(report)


def test_the_demo_leaves_a_users_folder_alone():
    Path("counts.tsv").write_text("mine")
    assert "holds other files" in fails(DEMO, ".", env={"XMARA_BIN": str(BIN)})
    assert read_text("counts.tsv") == "mine"
