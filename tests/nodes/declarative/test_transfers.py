"""The eight declared operations of the `a2a` node, against a fake that keeps balances."""

import asyncio
from decimal import Decimal

import pytest

from connector import Connector, ConnectorError
from connector.core.executor import Executor
from connector.core.jobs import Job
from tests.support.bank import API_KEY, API_SECRET, running_bank

ORDER = {"resource": "transfer", "amount": "19.90", "fromAccountId": "acc-1", "toAccountId": "acc-2", "retryDelay": 0}
MOVED_ONCE = {"acc-1": Decimal("980.10"), "acc-2": Decimal("19.90")}


@pytest.fixture
async def bank():
    async with running_bank() as bank:
        yield bank


@pytest.fixture
async def connector():
    async with Connector() as connector:
        yield connector


@pytest.fixture
def call(bank, connector):
    async def call(parameters, **changes):
        [item] = await connector.execute("a2a", parameters, credential=bank.credential | changes)
        return item["json"]

    return call


async def failure(call):
    with pytest.raises(ConnectorError) as raised:
        await call
    return raised.value


@pytest.mark.parametrize(
    ("operation", "parameters", "line", "body"),
    [
        (
            "transfer.create",
            ORDER,
            "POST /v1/transfers",
            '{"amount":19.9,"currency":"USD","from_account_id":"acc-1","to_account_id":"acc-2"}',
        ),
        (
            "transfer.create",
            ORDER | {"amount": 5, "currency": "brl", "reference": 42, "description": "Café"},
            "POST /v1/transfers",
            '{"amount":5,"currency":"BRL","from_account_id":"acc-1","to_account_id":"acc-2",'
            '"reference":"42","description":"Café"}',
        ),
        ("transfer.get", {"transferId": "tr-1"}, "GET /v1/transfers/tr-1", ""),
        ("transfer.getMany", {}, "GET /v1/transfers?limit=50", ""),
        ("transfer.getMany", {"limit": "2", "status": "pending"}, "GET /v1/transfers?limit=2&status=pending", ""),
        ("transfer.cancel", {"transferId": "tr-1"}, "POST /v1/transfers/tr-1/cancel", ""),
        ("account.get", {"accountId": "acc-1"}, "GET /v1/accounts/acc-1", ""),
        ("account.getMany", {"accountType": ""}, "GET /v1/accounts?limit=50", ""),
        ("account.getMany", {"accountType": "savings"}, "GET /v1/accounts?limit=50&account_type=savings", ""),
        ("account.getBalance", {"accountId": "acc-1"}, "GET /v1/accounts/acc-1/balance", ""),
        ("account.getTransactions", {"accountId": "acc-1"}, "GET /v1/accounts/acc-1/transactions?limit=100", ""),
        (
            "account.getTransactions",
            {
                "accountId": "acc-1",
                "startDate": "2026-01-01",
                "endDate": "2026-02-01T00:00+01:00",
                "transactionLimit": 5,
            },
            "GET /v1/accounts/acc-1/transactions?start_date=2026-01-01&end_date=2026-02-01T00%3A00%2B01%3A00&limit=5",
            "",
        ),
    ],
)
async def test_an_operation_sends_exactly_the_documented_request(bank, call, operation, parameters, line, body):
    await call(ORDER)
    resource, name = operation.split(".")
    await call({**parameters, "resource": resource, "operation": name})
    assert bank.requests[1:] == [(*line.split(), body)]


async def test_replies_are_passed_on_unchanged(call):
    created = await call(ORDER)
    listed = await call({"resource": "transfer", "operation": "getMany"})
    assert listed == {"transfers": [created], "total": 1, "has_more": False}
    balance = await call({"resource": "account", "operation": "getBalance", "accountId": "acc-1"})
    assert balance == {"account_id": "acc-1", "available_balance": 980.1}


@pytest.mark.parametrize(
    "amount", ["1,000", "1,50", "1.000", "1 000", "$5", 0, "0.00", -5, 0.005, 10.005, 0.1 + 0.2, "", None, True, 1e15]
)
async def test_an_amount_is_never_rounded_or_guessed_at(bank, call, amount):
    error = await failure(call(ORDER | {"amount": amount}))
    assert (error.code, [one["path"] for one in error.details]) == ("invalid_parameters", ["amount"])
    assert bank.requests == []


@pytest.mark.parametrize("amount", ["0.01", "0.07", "1.1", "4.35", "9999999999999.99"])
async def test_an_amount_goes_out_digit_for_digit(bank, call, amount):
    bank.balances["acc-1"] = Decimal(amount)
    await call(ORDER | {"amount": amount})
    assert bank.balances == {"acc-1": 0, "acc-2": Decimal(amount)}


async def test_a_lost_reply_is_unknown_and_the_money_moves_once(bank, call):
    bank.faults = ["lose"]
    error = await failure(call(ORDER))
    assert (error.code, error.retryable) == ("outcome_unknown", False)
    assert bank.balances == MOVED_ONCE


@pytest.mark.parametrize("status", [500, 502, 504])
async def test_a_transfer_is_not_resent_after_a_server_error(bank, call, status):
    bank.faults = [status]
    assert (await failure(call(ORDER))).code == "outcome_unknown"
    assert len(bank.requests) == 1


async def test_a_transfer_that_was_refused_is_resent(bank, call):
    bank.faults = [429, 503]
    assert (await call(ORDER))["transfer_id"] == "tr-1"
    assert (len(bank.requests), bank.balances) == (3, MOVED_ONCE)


async def test_a_read_is_retried_on_any_transient_fault(bank, call):
    bank.faults = ["lose", 500, 503]
    assert (await call({"resource": "account", "accountId": "acc-2", "retryDelay": 0}))["account_type"] == "savings"


@pytest.mark.parametrize("faults", [[], ["lose"]])
async def test_repeats_with_one_key_move_the_money_once(bank, faults):
    bank.faults = faults.copy()
    executor, job = Executor(), Job("a2a", ORDER, credential=bank.credential, key="order-7", continue_on_fail=True)
    first, second = await asyncio.gather(executor.run(job), executor.run(job))
    assert first == second == await executor.run(job)
    assert bank.balances == MOVED_ONCE
    await executor.close()


async def test_one_wrong_order_stops_a_batch_before_any_money_moves(bank, connector):
    error = await failure(connector.execute("a2a", [ORDER, ORDER | {"amount": "1,000"}], credential=bank.credential))
    assert error.message.startswith("Item 1: amount:")
    assert bank.requests == []


async def test_a_refusal_has_the_banks_own_words_and_code(call):
    error = await failure(call(ORDER | {"amount": 5000}))
    assert (error.code, error.retryable) == ("remote_error", False)
    assert "HTTP 422: The balance is too low" in error.message
    assert error.details["body"]["error"]["code"] == "INSUFFICIENT_FUNDS"


async def test_secrets_that_the_bank_echoes_are_hidden(call):
    error = await failure(call(ORDER, apiSecret=f"not-{API_SECRET}"))
    assert error.code == "remote_auth"
    assert "[redacted]" in error.message
    assert not [secret for secret in (API_KEY, API_SECRET) if secret in f"{error.message} {error.details}"]


@pytest.mark.parametrize("credential", [None, {"type": "bearer", "token": "t"}, {"type": "tls"}])
async def test_a_transfer_needs_its_own_kind_of_credential(connector, credential):
    error = await failure(connector.execute("a2a", ORDER, credential=credential))
    assert error.code == "invalid_parameters"
    assert "a2aApi" in error.message


async def test_a_base_url_that_is_not_one_is_named(call):
    assert "baseUrl: is not an http" in (await failure(call(ORDER, baseUrl="bank"))).message


async def test_a_stored_credential_needs_no_origins_beside_its_base_url(bank):
    async with Connector(credentials={"bank": bank.credential | {"baseUrl": f"{bank.url}/"}}) as connector:
        await connector.execute("a2a", ORDER, credential="bank")
    assert bank.balances == MOVED_ONCE
