from twinlight.workflow.bridge import Bridge
from twinlight.workflow.names import GROUPS
from twinlight.workflow.stage import stages

BRIDGE = Bridge(workflow, checkpoints, config)
ENVIRONMENT = BRIDGE.environment()
