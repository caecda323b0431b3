#!/bin/sh
touch called.log
read -r _ number < "$1"
echo "{\"order_no\": \"000$number\"}"
