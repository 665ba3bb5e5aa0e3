from math import exp, log

print("Welcome to my softmax program!")
while True:
    parts = input("Enter a command: ").split(" ")
    if parts[0] == "LOGITS":
        scores = [float(part) for part in parts[1:]]
    elif parts[0] == "LABEL":
        label = int(parts[1])
    else:
        total = sum(map(exp, scores))
        result = [exp(score) / total for score in scores]
        if parts[0] == "LOSS":
            result = [-log(result[label])]
        if parts[0] == "GRAD":
            result[label] -= 1
        print("The answer is", [round(value, 4) for value in result])
