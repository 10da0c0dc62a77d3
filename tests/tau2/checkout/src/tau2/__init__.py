raise RuntimeError("the package itself must never be imported")
