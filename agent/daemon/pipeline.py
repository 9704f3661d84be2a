"""The path of one frame, from the shutter to the outbox."""

from agent.advice.values import Climate
from agent.camera.capture import FROZEN, CameraDriver, CameraFault
from agent.camera.scales import Scales
from agent.core.analysis import Analysis, Status
from agent.core.errors import StomataError
from agent.core.reading import Reading
from agent.daemon.faults import Faults
from agent.daemon.leaves import Leaves
from agent.daemon.recorder import Measurement, Recorder
from agent.mqtt.link import Link
from agent.worker.client import Analysed, Worker


class Pipeline:
    def __init__(
        self, worker: Worker, leaves: Leaves, scales: Scales, recorder: Recorder, faults: Faults, link: Link
    ) -> None:
        self._worker, self._leaves, self._scales = worker, leaves, scales
        self._recorder, self._faults, self._link = recorder, faults, link

    def run(self, driver: CameraDriver, climate: Climate) -> Reading | None:
        """On the measuring thread. A camera or a model that fails gives a reading too, whose status says so."""
        camera, leaf_id = self._scales.calibrated(driver.camera), self._leaves.current(driver.camera.id)
        model = frame = fault = None

        # Capture. Then, still in the worker, place the frame on the leaf's map and measure each pore.
        try:
            model = self._worker.ready()
            frame = driver.capture()
            analysed = self._worker.analyse(self._leaves.map_of(camera.id, leaf_id), camera.um_per_px)
        except CameraFault as error:
            analysed, fault = Analysed(Analysis(Status.CAMERA_FAULT)), str(error)
        except StomataError as error:
            analysed, fault = Analysed(Analysis(Status.MODEL_FAULT)), str(error)
        finally:
            self._worker.kill_if_lost()
        if fault and self._worker.process.stopping:  # the daemon cut it short, and nothing is wrong
            return None
        if frame and frame.frozen and not fault:
            analysed, fault = Analysed(analysed.analysis.refused(Status.FROZEN), None, analysed.leaf_map), FROZEN

        # Follow: keep the map for the next frame, and begin a new leaf if this one has slipped.
        leaf_id = self._leaves.follow(camera, leaf_id, analysed)

        # Store: the picture, and then the reading with its outbox row in one transaction.
        lamp_on_s = round(driver.lamp.on_s, 2) if driver.lamp and model else None
        measurement = Measurement(camera, leaf_id, model, frame, analysed, lamp_on_s, fault, climate)
        reading = self._recorder.record(measurement)

        # Publish. Alerts go out even if the disk has refused the reading.
        self._faults.check_reading(reading)
        self._link.flush()
        return reading
