"""The detectors of the Refined-GIoU and improved YOLO-X papers, which have the states as their classes."""
