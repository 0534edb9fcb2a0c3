from benchmarks import review


def test_the_recorded_answers_still_fit_the_prompts(data, capsys):
    review.main(["ecb_plus.test", "--data", str(data)])
    row = capsys.readouterr().out.splitlines()[-1].replace(",", "").strip("| ").split(" | ")
    local, reviewed, _, requests, input_tokens, _, status = map(float, row[1:])
    assert reviewed > local and requests <= 25 and input_tokens <= 54_000 and status == 0
