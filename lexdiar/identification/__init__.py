"""Which person each voice is: training examples, the SVM and the assignment of names."""
