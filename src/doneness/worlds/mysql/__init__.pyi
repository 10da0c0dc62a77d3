from .engine import MysqlEngine as MysqlEngine
