for _ in range(10**7):
    print("0.5 " * 50)
