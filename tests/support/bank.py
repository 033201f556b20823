"""A small fake of the transfers and accounts API, which keeps balances.

async with running_bank() as bank:
    await connector.execute("a2a", {"resource": "account", "accountId": "acc-1"}, credential=bank.credential)
    assert bank.balances["acc-1"] == 1000

`Bank().app` is the same as a plain aiohttp application.
"""

import json
from contextlib import asynccontextmanager
from decimal import Decimal

from aiohttp import web
from aiohttp.test_utils import TestServer

API_KEY, API_SECRET = "bank-key-1234", "bank-secret-5678"
ACCOUNT_TYPES = {"acc-1": "checking", "acc-2": "savings"}


class Bank:
    def __init__(self):
        self.url = None
        self.balances = {"acc-1": Decimal(1000), "acc-2": Decimal(0)}
        self.transfers = {}
        self.requests = []
        """Each as (method, path with its query as sent, body as text)."""
        self.faults = []
        """What happens to the next requests: "lose" acts and drops the reply; a status refuses without acting."""
        self.app = web.Application(middlewares=[self._front_desk])
        self.app.add_routes(
            [
                web.post("/v1/transfers", self._create),
                web.get("/v1/transfers", self._list_transfers),
                web.get("/v1/transfers/{id}", self._get_transfer),
                web.post("/v1/transfers/{id}/cancel", self._cancel),
                web.get("/v1/accounts", self._list_accounts),
                web.get("/v1/accounts/{id}", self._get_account),
                web.get("/v1/accounts/{id}/balance", self._balance),
                web.get("/v1/accounts/{id}/transactions", self._transactions),
            ]
        )

    @property
    def credential(self):
        return {"type": "a2aApi", "apiKey": API_KEY, "apiSecret": API_SECRET, "baseUrl": self.url}

    @web.middleware
    async def _front_desk(self, request, handler):
        self.requests.append((request.method, request.raw_path, await request.text()))
        proof = request.headers.get("Authorization"), request.headers.get("X-API-Secret")
        if proof != (f"Bearer {API_KEY}", API_SECRET):
            raise _error(web.HTTPUnauthorized, "UNAUTHORIZED", f"Not accepted: {proof}")
        fault = self.faults.pop(0) if self.faults else None
        if isinstance(fault, int):
            return web.json_response({"error": {"code": "UNAVAILABLE", "message": "Try later"}}, status=fault)
        reply = await handler(request)
        if fault == "lose":
            request.transport.abort()
        return reply

    async def _create(self, request):
        order = json.loads(await request.text(), parse_float=Decimal)
        source, target = self._account(order["from_account_id"]), self._account(order["to_account_id"])
        if order["amount"] > self.balances[source]:
            raise _error(web.HTTPUnprocessableEntity, "INSUFFICIENT_FUNDS", "The balance is too low")
        self._move(order["amount"], source, target)
        transfer = {"transfer_id": f"tr-{len(self.transfers) + 1}", "status": "pending", **order}
        self.transfers[transfer["transfer_id"]] = transfer
        return _reply(transfer, 201)

    async def _cancel(self, request):
        transfer = self._transfer(request)
        if transfer["status"] != "pending":
            raise _error(web.HTTPConflict, "NOT_PENDING", "Only a pending transfer can be cancelled")
        self._move(transfer["amount"], transfer["to_account_id"], transfer["from_account_id"])
        transfer["status"] = "cancelled"
        return _reply(transfer)

    async def _get_transfer(self, request):
        return _reply(self._transfer(request))

    async def _list_transfers(self, request):
        found = [one for one in self.transfers.values() if request.query.get("status") in (None, one["status"])]
        return _page("transfers", found, request)

    async def _list_accounts(self, request):
        wanted = request.query.get("account_type")
        found = [
            {"account_id": name, "account_type": kind} for name, kind in ACCOUNT_TYPES.items() if wanted in (None, kind)
        ]
        return _page("accounts", found, request)

    async def _get_account(self, request):
        name = self._account(request.match_info["id"])
        return _reply({"account_id": name, "account_type": ACCOUNT_TYPES[name]})

    async def _balance(self, request):
        name = self._account(request.match_info["id"])
        return _reply({"account_id": name, "available_balance": self.balances[name]})

    async def _transactions(self, request):
        name = self._account(request.match_info["id"])
        found = [one for one in self.transfers.values() if name in (one["from_account_id"], one["to_account_id"])]
        return _page("transactions", found, request)

    def _move(self, amount, source, target):
        self.balances[source] -= amount
        self.balances[target] += amount

    def _account(self, name):
        if name not in self.balances:
            raise _error(web.HTTPNotFound, "NOT_FOUND", f"There is no account {name}")
        return name

    def _transfer(self, request):
        if request.match_info["id"] not in self.transfers:
            raise _error(web.HTTPNotFound, "NOT_FOUND", f"There is no transfer {request.match_info['id']}")
        return self.transfers[request.match_info["id"]]


def _reply(value, status=200):
    return web.json_response(text=json.dumps(value, default=float), status=status)


def _page(key, found, request):
    limit = int(request.query["limit"])
    return _reply({key: found[:limit], "total": len(found), "has_more": len(found) > limit})


def _error(kind, code, message):
    return kind(text=json.dumps({"error": {"code": code, "message": message}}), content_type="application/json")


@asynccontextmanager
async def running_bank():
    bank = Bank()
    async with TestServer(bank.app) as server:
        bank.url = str(server.make_url(""))
        yield bank
