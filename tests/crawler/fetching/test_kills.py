from tests.kill_trial import trial


def test_faults_and_kills_change_nothing_but_the_requests_in_flight(tmp_path):
    found = trial(tmp_path, kills=3, walkers=8)
    assert found.kills == 3
    assert found.same_estimates
    assert found.same_steps
    assert found.most_lost_at_a_kill <= 8
    assert 0 <= found.served_requests - found.logged_requests <= 3 * 8
