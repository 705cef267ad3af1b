"""Tasks and trainers on Ray."""

from pipeline.terminal import workers_with_progress


def test_a_stream_is_in_order_and_runs_only_a_little_ahead(ray, tmp_path):
    def mark(number, folder):
        (folder / str(number)).touch()
        return number

    with workers_with_progress() as workers:
        ahead = 2 * workers.count()
        for expected, number in enumerate(workers.stream("marks", mark, range(3 * ahead), tmp_path)):
            assert number == expected and len(list(tmp_path.iterdir())) <= number + ahead
    assert number == 3 * ahead - 1
