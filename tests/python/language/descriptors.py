class Positive:
    def __set_name__(self, owner, name):
        self.name = name

    def __get__(self, instance, owner):
        return self if instance is None else instance.__dict__[self.name]

    def __set__(self, instance, value):
        instance.__dict__[self.name] = abs(value)


class Once:
    def __get__(self, instance, owner):
        print("computing")
        instance.cached = 5
        return 5


class Account:
    balance = Positive()
    cached = Once()

    def __getattr__(self, name):
        return name.upper()


account = Account()
account.balance = -3
print(account.balance, account.cached, account.cached, account.other, Account.balance.name, vars(account))
