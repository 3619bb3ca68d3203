import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from PIL import Image
from scipy import io, ndimage

import scenetree as st
from scenetree.bench import evaluate
from scenetree.formats.ann import encode_ann
from tests.bench.scenes import SHAPE, box, car_scene, save_folders

CAR = car_scene()
UCM = CAR.ucm()


@pytest.mark.slow
def test_the_truth_scores_perfectly_against_itself():
    report = evaluate([CAR], [CAR])
    assert report.protocol == "region tree"
    for name in ("ods", "ois", "covering", "rand", "figure_ground", "same_regions", "same_order"):
        assert report.scores[name] == pytest.approx(1), name
    assert report.voi == 0 and report.order == 1


def test_order_is_0_if_parts_come_first_and_a_half_if_all_come_together():
    assert evaluate([np.where(UCM > 0, 1.3 - UCM, 0)], [CAR]).order == 0
    assert evaluate([UCM > 0], [CAR]).order == 0.5


def test_levels_and_kinds_of_true_pixels():
    scene = st.Scene(shape=(10, 40))
    whole = scene.add("whole", box(0, 10, 10, 40, scene.shape))
    scene.add("part", box(0, 20, 10, 40, scene.shape), parent=whole)
    scene.add("nearer part", box(0, 30, 10, 40, scene.shape), parent=whole)
    pixels = evaluate([scene], [scene]).levels["pixels"]
    line = pixels["level 1"]
    assert pixels.tolist() == [line, 2 * line, 2 * line, line]


def test_the_tolerance_is_a_share_of_the_diagonal():
    truth, machine = box(0, 50, 120, 51), box(0, 53, 120, 54)
    assert evaluate([machine], [[truth]], tolerance=3.01 / 200).ods == 1
    assert evaluate([machine], [[truth]], tolerance=2.99 / 200).ods == 0


def test_bsds_recall_sums_over_annotators_and_precision_takes_any():
    lines = [box(0, column, 120, column + 1) for column in (20, 60, 100, 140)]
    report = evaluate([lines[0] | lines[1] | lines[2]], [[lines[0], lines[1] | lines[3]]])
    assert (report.protocol, report.order, report.covering) == ("BSDS", None, None)
    assert (report.precision, report.recall) == pytest.approx((2 / 3, 2 / 3))


def test_lines_of_ones_are_boundaries_and_a_patch_of_ones_is_a_region():
    line, patch = box(0, 50, 120, 51), box(0, 51, 120, 160)
    assert evaluate([line], [[np.uint8(line)]]).ods == 1
    assert evaluate([line], [[np.uint8(patch)]]).ods == 1


def test_a_hierarchy_and_its_ucm2_score_alike():
    leaves = 1 * box(20, 20, 90, 90) + box(40, 40, 60, 60)
    hierarchy = st.Hierarchy(leaves, [4, 3, 3, 4, 4], [0, 0, 0, 0.3, 0.8])
    truth = [[np.roll(leaves, 1)]]
    scores = evaluate([hierarchy], truth).scores
    assert scores == pytest.approx(evaluate([hierarchy.ucm(double=True)], truth).scores)
    assert 0.9 < scores["covering"] < 1


def test_a_function_gets_each_photo_in_turn():
    running = []

    def outline(image):
        running.append(image)
        time.sleep(0.02)
        assert len(running) == 1
        return [running.pop()[..., 0]]

    photos = [np.uint8(car_scene(shift).render()) for shift in range(4)]
    report = evaluate(outline, [[photo] for photo in photos], images=photos)
    assert (report.name, report.ods, report.covering) == ("outline", 1, 1)
    with pytest.raises(st.SceneError, match="images="):
        evaluate(outline, [CAR])


def test_soft_maps_are_narrowed_openly():
    soft = ndimage.gaussian_filter(UCM, 2) + 0.001
    report = evaluate([soft], [CAR])
    assert report.ods > 0.9 and "non-maximum suppression" in repr(report)
    assert evaluate([soft], [CAR], nms=False).ods < 0.1
    assert evaluate([soft], [CAR], nms=True).ods == report.ods


@pytest.mark.parametrize(
    ("prediction", "complaint"),
    [
        (UCM[1:], "160 × 119 pixels, but its truth is 160 × 120"),
        (UCM * np.nan, "NaN"),
        (UCM * 255, "from 0 to 255"),
        (UCM - 1, "from -1 to 0"),
        (CAR.render(), r"\[labels\]"),
        (np.uint8(UCM > 0), "from 0 to 1"),
        (np.uint8(CAR.render()), "fills areas"),
        (CAR.render() > 0, "fills areas"),
        (np.uint8(255 - 255 * UCM), "dark edges on white"),
        (np.zeros((*SHAPE, 3)), "2-D"),
        (np.array([{}], object), "not an array of numbers"),
    ],
)
def test_a_bad_prediction_is_named(tmp_path, prediction, complaint):
    predictions, truths = save_folders(tmp_path)
    np.save(predictions / "car1.npy", prediction)
    with pytest.raises(st.SceneError, match=rf"car1\.npy.*{complaint}"):
        evaluate(predictions, truths)


def test_a_file_without_exactly_one_partner_is_named(tmp_path):
    predictions, truths = save_folders(tmp_path)
    np.save(predictions / "bus.npy", UCM)
    with pytest.raises(st.SceneError, match=r"no truth for .*bus\.npy"):
        evaluate(predictions, truths)
    (predictions / "car0.npy").unlink()
    with pytest.raises(st.SceneError, match=r"no prediction for .*car0\.jpg"):
        evaluate(predictions, truths)
    Image.fromarray(UCM > 0).save(predictions / "car1.png")
    with pytest.raises(st.SceneError, match="could both be the prediction of car1"):
        evaluate(predictions, truths)
    with pytest.raises(st.SceneError, match="2 predictions for 1 truths"):
        evaluate([UCM, UCM], [CAR])


@pytest.mark.parametrize(
    "name", ["a.png", "A.PNG", "a_ucm.bmp", "a.jpg.png", "a.tif", "a.mat", "a.npy", "a.ann"]
)
def test_each_kind_of_file_scores_as_its_array(tmp_path, name):
    (tmp_path / "maps").mkdir()
    (tmp_path / "a.ann").write_bytes(encode_ann(car_scene(2)))
    path, grey = tmp_path / "maps" / name, Image.fromarray(np.uint8(np.rint(255 * UCM)))
    save = {
        "A.PNG": lambda: grey.convert("RGB").save(path),
        "a.tif": lambda: Image.fromarray(np.uint16(65535 * UCM)).save(path),
        "a.mat": lambda: io.savemat(path, {"ucm": UCM}),
        "a.npy": lambda: np.save(path, UCM),
        "a.ann": lambda: (path.write_bytes(encode_ann(CAR)), grey.save(tmp_path / "a.jpg")),
    }
    save.get(name, lambda: grey.save(path))()
    report = evaluate(path.parent, [tmp_path / "a.ann"])
    assert report.curve["f"].equals(evaluate([UCM], [car_scene(2)]).curve["f"])


def test_one_folder_may_hold_photos_truths_and_maps(tmp_path):
    CAR.save(tmp_path / "a.jpg.scenetree.json")
    Image.new("RGB", SHAPE[::-1], "red").save(tmp_path / "a.jpg")
    np.save(tmp_path / "a_ucm.npy", UCM > 0)
    np.save(tmp_path / "a_depth.npy", -CAR.depth_map())
    report = evaluate(tmp_path, tmp_path, depths=tmp_path)
    assert (report.ods, report.order, report.figure_ground) == (1, 0.5, 0)


@pytest.mark.parametrize("ending", ["_ucm.png", ".png", ".npy"])
def test_a_truth_never_stands_in_for_a_map_beside_it(tmp_path, ending):
    for name in "ab":
        CAR.save(tmp_path / f"{name}.jpg.scenetree.json")
        Image.new("L", SHAPE[::-1], 9).save(tmp_path / f"{name}.jpg")
    assert evaluate(tmp_path, tmp_path).ods == 1
    for name in "ab":
        path, blank = tmp_path / (name + ending), np.zeros(SHAPE, np.uint8)
        np.save(path, blank) if ending == ".npy" else Image.fromarray(blank).save(path)
    assert evaluate(tmp_path, tmp_path).ods == 0
    path.unlink()
    with pytest.raises(st.SceneError, match=r"no prediction for .*b\.jpg"):
        evaluate(tmp_path, tmp_path)


def test_a_depth_map_never_stands_in_for_a_prediction(tmp_path):
    predictions, truths = save_folders(tmp_path)
    (predictions / "car1.npy").rename(predictions / "car1_depth.npy")
    with pytest.raises(st.SceneError, match=r"no prediction for .*car1"):
        evaluate(predictions, truths)


def test_lists_of_files_pair_by_name_and_a_folder_has_no_order(tmp_path):
    predictions, truths = save_folders(tmp_path, 11)
    expected = evaluate(predictions, truths).scores
    backwards = sorted(predictions.iterdir(), reverse=True)
    assert evaluate(backwards, sorted(truths.iterdir())).scores == expected
    assert evaluate(backwards, truths).scores == expected
    with pytest.raises(st.SceneError, match="in a dict"):
        evaluate([UCM] * 11, truths)


def test_thick_true_lines_are_thinned_and_a_true_mask_is_not_taken_for_lines():
    line = box(0, 50, 120, 52)
    for thick in (line, np.uint8(255) * line):
        assert evaluate([line], [[thick, np.zeros_like(thick)]]).ods == 1
    with pytest.raises(st.SceneError, match="as labels"):
        evaluate([line], [[box(20, 20, 80, 80)]])
    with pytest.raises(st.SceneError, match="not some of each"):
        evaluate([line], [[np.uint8(line), CAR.render()]])


def test_a_logical_matlab_map_is_read_as_booleans(tmp_path):
    io.savemat(tmp_path / "car.mat", {"ucm": UCM > 0})
    assert evaluate(tmp_path, [CAR]).ods == 1


def test_the_prediction_that_gives_an_ann_file_its_size_is_named(tmp_path):
    (tmp_path / "a.ann").write_bytes(encode_ann(CAR))
    np.save(tmp_path / "a.npy", UCM)
    assert "taken from the prediction" in repr(evaluate(tmp_path, tmp_path))
    np.save(tmp_path / "a.npy", UCM[::2, ::2])
    with pytest.raises(st.SceneError, match=r"a\.ann.*taken from .*a\.npy"):
        evaluate(tmp_path, tmp_path)


def test_slips_in_a_call_get_clear_errors():
    with pytest.raises(st.SceneError, match="how many"):
        evaluate([UCM], [CAR], thresholds=[0.1, 0.5])
    report = evaluate([UCM], [CAR])
    assert report.subset("CA*").names == ["car"]
    with pytest.raises(st.SceneError, match="none is number 5"):
        report.residual(5)


def test_protocols_are_not_mixed_and_region_scores_are_not_partial():
    with pytest.raises(st.SceneError, match="cannot be scored together"):
        evaluate([UCM, UCM], [CAR, [CAR.render()]])
    report = evaluate([UCM, CAR], [CAR, CAR])
    assert report.covering is None and "no region scores" in repr(report)
    with pytest.raises(st.SceneError, match="boundaries only"):
        evaluate([UCM], [CAR], regions=True)


def test_empty_maps_score_0():
    assert evaluate([np.zeros(SHAPE)], [CAR]).ods == 0
    report = evaluate([CAR], [st.Scene(shape=SHAPE)])
    assert report.ods == 0 and "1 truths without any boundary" in repr(report)
    assert "-0.0" not in repr(evaluate([CAR], [CAR]))


def test_processes_give_the_same_counts():
    scenes = [car_scene(shift) for shift in range(3)]
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        elsewhere = evaluate(scenes[::-1], scenes, executor=pool)
    assert elsewhere.records == evaluate(scenes[::-1], scenes).records


@pytest.mark.skipif(os.name != "posix", reason="sends itself a signal")
def test_an_interrupt_stops_the_work_and_its_threads():
    calls = []

    def interrupt(image):
        calls.append(image)
        if len(calls) == 3:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.02)
        return UCM

    with pytest.raises(KeyboardInterrupt):
        evaluate(interrupt, [CAR] * 200, images=[UCM] * 200)
    assert len(calls) < 100
    assert not [thread for thread in threading.enumerate() if "Pool" in thread.name]


@pytest.mark.parametrize(("ground", "line"), [(0, 255), (0, 1), (255, 0)])
def test_true_edges_may_be_pictures_and_predictions_a_detectors_files(tmp_path, ground, line):
    edges = np.zeros(SHAPE, bool)
    edges[:, 20] = True
    for folder in ("true", "found"):
        (tmp_path / folder).mkdir()
    Image.fromarray(np.where(edges, line, ground).astype(np.uint8)).save(tmp_path / "true/a.PNG")
    for variables in ({"result": edges * 0.9, "angle": edges * 3.0}, {"any": edges[None], "t": 1}):
        io.savemat(tmp_path / "found/a.mat", variables)
        assert evaluate(tmp_path / "found", tmp_path / "true").ods == 1
    io.savemat(tmp_path / "found/a.mat", {"one": edges, "other": edges})
    with pytest.raises(st.SceneError, match="one, other"):
        evaluate(tmp_path / "found", tmp_path / "true")


def test_a_picture_of_a_mask_is_not_taken_for_true_edges(tmp_path):
    Image.fromarray(np.pad(np.ones((20, 20), bool), 20)).save(tmp_path / "a.png")
    with pytest.raises(st.SceneError, match=r"a\.png.*fills areas"):
        evaluate([np.zeros((60, 60))], tmp_path)
