"""The product of each package."""

from patcher.host.install import Install
from patcher.products.generic import GenericProduct
from patcher.products.openclaw.product import OpenclawProduct
from patcher.products.product import Product

PRODUCTS: dict[str, Product] = {"openclaw": OpenclawProduct()}


def product_of(package: str) -> Product:
    return PRODUCTS.get(package) or GenericProduct(package)


def plugin_host(install: Install) -> str | None:
    """The product whose plugin this is."""
    return next((name for name, product in PRODUCTS.items() if product.is_plugin(install)), None)
