"""Moved to `sources.loose`."""

from hme_ls.engine.stores.sources.loose import indexed_folder as indexed_folder
from hme_ls.engine.stores.sources.loose import joined as joined
from hme_ls.engine.stores.sources.loose import project_of as project_of
from hme_ls.engine.stores.sources.loose import store_of as store_of
from hme_ls.engine.stores.sources.loose import stores_under as stores_under
from hme_ls.engine.stores.sources.loose import view_of as view_of
