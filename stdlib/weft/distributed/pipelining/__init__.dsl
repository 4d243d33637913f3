"""Pipeline parallelism: each rank holds some of a model's layers, and micro-batches flow through them."""

from weft._lacking import missing_names
from weft.distributed.pipelining.schedules import Schedule1F1B, ScheduleGPipe, ScheduleInterleaved1F1B
from weft.distributed.pipelining.stage import PipelineStage

__getattr__ = missing_names("weft.distributed.pipelining")
