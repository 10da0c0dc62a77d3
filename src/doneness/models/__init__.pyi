from .client import Model as Model
from .pricing import may_be_priced as may_be_priced
from .protocol import CUT_OFF as CUT_OFF, PROMPT_CUT as PROMPT_CUT
from .roles import Roles as Roles
from .settings import ModelSettings as ModelSettings, Prices as Prices, is_model as is_model
