"""The product of each package."""

from patcher.products.generic import GenericProduct
from patcher.products.openclaw.product import OpenclawProduct
from patcher.products.product import Product

PRODUCTS: dict[str, Product] = {"openclaw": OpenclawProduct()}


def product_of(package: str) -> Product:
    return PRODUCTS.get(package) or GenericProduct(package)
